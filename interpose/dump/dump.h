/* Writing this process's profile and summary.
 *
 * A dump runs on a stack of its own with signals blocked, one at a time, and takes nothing from the
 * heap. So it is safe in a signal handler, on a tiny stack, and while jemalloc is locked. The
 * process must have a record. Signals that came meanwhile are delivered before these return, and
 * their handlers may never come back, so callers should not be inside the shim.
 */
#pragma once

#include "interpose/scan/leaks.h"
#include "stats/host/scratch.h"

/* Not in a child of vfork, nor under a system call filter. Then the record stays instead. */
bool dump_is_possible(void);

/* Call before the program confines itself with Landlock. That may put its record, its output folder
 * and, as in xz, its stderr out of reach by the exit, so this starts the one and says where to
 * look. */
void dump_expect_confinement(void);

/* Closes the epoch and saves a snapshot. The caller holds none of the shim's locks. */
void dump_snapshot(const char *label);

/* The same, unless a dump is under way. */
void dump_on_signal(void);

/* Scans while the program runs. In passing, it returns whether any lost block is not suppressed,
 * and then saves a snapshot that shows them. */
bool dump_check_leaks(enum scan_kind kind, const struct kept_registers *caller);

/* Runs other work in a dump's turn and on its stack, if a dump is possible. */
void dump_lend(void (*work)(void *context, struct scratch *scratch), void *context);

/* Whether the record's lock may never come free: a signal handler has interrupted this thread in
 * the shim, or has parked another there, as collectors do to stop the world. */
bool record_is_stuck(void);

/* For a process that has just made its record. It keeps the bound on those of its run's ended
 * processes, which could not save their own profiles. */
void dump_others_now_and_then(void);

/* Saves the final profile, once, and removes the record. If the profile cannot be saved, the record
 * stays for `heaptally run` or `heaptally report`. */
void dump_at_exit(int status);

/* The same before an exec. If that fails, dump_undo_exec takes the profile back. */
void dump_before_exec(const char *path, bool drops_preload);
void dump_undo_exec(void);
