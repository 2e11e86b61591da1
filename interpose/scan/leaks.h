/* The leak scan: a conservative search for live blocks that the program can no longer reach.
 *
 * It is part of a dump, and calls no allocator. Unless the settings ask for it, nothing here does
 * anything.
 */
#pragma once

#include "interpose/platform/cpu.h"
#include "interpose/platform/linkage.h"
#include "stats/host/scratch.h"
#include "stats/profile/profile.h"
#include "stats/settings/lsan_options.h"

/* Where the program's part of the exiting thread ends; its stack pointer is 0 until that is noted.
 * Below lie the frames of exit() and of the shim, whose unused slots still hold old pointers. */
INTERNAL extern _Thread_local struct kept_registers exit_point;

enum scan_kind {
    SCAN_AT_EXIT,
    SCAN_FOR_EXIT, /* the program goes on, but only what is lost now will count at its exit */
    SCAN_IN_PASSING,
};

struct scan {
    enum scan_kind kind;
    const struct kept_registers *caller; /* as exit_point */
    const struct lsan_options *options;
};

/* Stops the other threads, before the record is collected, so that it and the scan see one heap.
 * If a signal handler interrupted a heap call, there is no whole heap to see. Returns whether there
 * will be a scan. */
bool leaks_begin(const struct scan *scan, bool interrupted);

/* Fills in process->leaks and the sites' lost figures, or adds a warning that says why not. Then it
 * lets the threads go. `process` may be NULL. */
void leaks_finish(const struct scan *scan, struct process *process, struct scratch *scratch);

/* It goes first, since some views show only one. */
void leaks_warn(struct process *process, const char *sentence, struct scratch *scratch);
