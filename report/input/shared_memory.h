/* The folders of shared memory in which records are sought: this host's /dev/shm, and those of
 * containers. Each is named by a short path that lasts, with its files, until it is released. */
#pragma once

#include "stats/basics.h"

#include <sys/types.h>

/* Gives SHARED_MEMORY if the folder is that, and NULL if it cannot be opened. */
const char *shared_memory_at(const char *folder);

/* The same for what a running process has as its /dev/shm. */
const char *shared_memory_of(pid_t pid);

void shared_memory_release(const char *path);

bool shared_memory_is_own(const char *path);

/* Whether a process means the same folder by this absolute path as we do. `unknown` is the answer
 * if its files cannot be seen. The last parts of the path need not exist. */
bool process_shares_folder(pid_t pid, const char *folder, bool unknown);
