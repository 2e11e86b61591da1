/* This process's side of the roll: see stats/record/roll.h. */
#pragma once

#include <sys/types.h>

/* These do nothing outside `heaptally run` and `check`, and are safe in a child of vfork. */
void roll_enter(pid_t pid, const char *path);
void roll_strike(pid_t pid);
