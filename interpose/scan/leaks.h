/* The leak scan: a conservative search for live blocks that the program can no longer reach.
 *
 * It is part of the final dump, takes no lock and calls no allocator. Unless the settings ask for
 * it, nothing here does anything.
 */
#pragma once

#include "interpose/platform/cpu.h"
#include "interpose/platform/linkage.h"
#include "stats/host/scratch.h"
#include "stats/profile/profile.h"

/* Where the program's part of the exiting thread ends; its stack pointer is 0 until that is noted.
 * Below lie the frames of exit() and of the shim, whose unused slots still hold old pointers. */
INTERNAL extern _Thread_local struct kept_registers exit_point;

/* Stops the other threads, before the record is collected, so that it and the scan see one heap.
 * If a signal handler interrupted a heap call, there is no whole heap to see. Returns whether there
 * will be a scan. */
bool leaks_begin(bool interrupted);

/* Fills in process->leaks and the sites' lost figures, or adds a warning that says why not. Then it
 * lets the threads go. `process` may be NULL. */
void leaks_finish(struct process *process, struct scratch *scratch);
