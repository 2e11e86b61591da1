/* The awaited programs of a launch: those that its processes have started, and that the shim has
 * not yet been seen to load into. Without this list, a static child of vfork or posix_spawn would
 * leave no trace.
 *
 * It is a folder in the registry, which the launcher makes and removes; if that is killed, the
 * next one does. Each entry is a symbolic link from a pid to the path that was started.
 */
#pragma once

#include "stats/hash.h"
#include "stats/host/digits.h"

#include <string.h>

#define AWAITED_PREFIX ".awaited-"

/* A path that was started without the preload follows this, the name of who did so, and a slash. */
#define DROPPER_MARK "\1"

enum { AWAITED_NAME_BYTES = sizeof AWAITED_PREFIX "--/" + 4 * MAX_DIGITS };

/* Returns where the name ends. Profiles that go to another folder belong to no such list. */
static inline char *awaited_folder_name(char name[AWAITED_NAME_BYTES], int64_t run_pid,
                                        int64_t run_id, const char *output_folder)
{
    char *end = digits_write(stpcpy(name, AWAITED_PREFIX), (uint64_t)run_pid);
    end = digits_write(stpcpy(end, "-"), (uint64_t)run_id);
    return digits_write(stpcpy(end, "-"), hash_text(output_folder, strlen(output_folder)));
}
