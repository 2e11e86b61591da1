/* This process's side of the list of awaited programs: see stats/record/awaited.h. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* These do nothing outside `heaptally run` and `check`, and are safe in a child of vfork. */
void awaited_add(pid_t pid, const char *path, bool lacks_preload);
void awaited_remove(pid_t pid);
