/* Naming generated code from a perf map, whose lines are "START SIZE NAME" in hexadecimal. Nothing
 * in it is trusted, and time and memory are bounded whatever it holds. */
#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/profile.h"

#include <sys/types.h>

enum { MOST_PERF_MAP_BYTES = 256 * MIB };

/* Gives lines to the locations that are in no file and have none. False if it gave up early. */
bool perf_map_name(int fd, struct call_sites *sites, struct scratch *scratch);

bool has_unnamed_generated_code(const struct call_sites *sites);

struct perf_map_search {
    pid_t visible_pid; /* of a running process that may have a /tmp of its own; or 0 */
    uid_t owner;
    /* For a saved profile: a program's stdio is flushed only after that is written. */
    bool is_second_look;
};

/* Finds the process's map, and warns of one that it refuses. */
void process_name_generated_code(struct process *process, struct perf_map_search search,
                                 struct scratch *scratch);
