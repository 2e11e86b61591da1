/* What the program has mapped itself, and from where.
 *
 * No lock is held during a system call, which may wait for another thread of the program. So two
 * threads' calls can be noted out of order: one unmaps a range, and the other is given its
 * addresses and notes that first. A call therefore changes only ranges that are older than it.
 *
 * A call borrows nothing from its thread's heap state, since a signal handler may map memory in
 * the middle of a malloc.
 */
#pragma once

#include "interpose/mapped/range_map.h"
#include "interpose/platform/unwind_rule.h"

/* For each new record. A forked child's begins with what it inherited. */
void mapped_start(struct record *record);

struct mapped_call {
    struct caller caller;
    uint64_t latest_birth; /* when the call began */
    int64_t time_ns;
};

/* Before the system call. False if the call is not to be noted: it comes from inside the shim, and
 * so from an allocator, or the process is not being counted. None of these changes errno. */
bool mapped_begin(struct mapped_call *call, struct caller caller);

/* Before one that may drop that many bytes from RSS, or lets a file's add to it. A large one is
 * worth a reading, which keeps the program's own RSS apart from its files'. */
void mapped_expect_change(const struct mapped_call *call, size_t bytes);

/* After a system call that succeeded. */
void mapped_note_map(const struct mapped_call *call, struct range span, enum mapped_kind kind);
void mapped_note_unmap(const struct mapped_call *call, struct range span);
void mapped_note_access(const struct mapped_call *call, struct range span, bool is_accessible);
void mapped_note_forking(const struct mapped_call *call, struct range span, bool stays_behind);
void mapped_note_break(const struct mapped_call *call, uintptr_t old_end, uintptr_t new_end);

/* What a range was must be asked before it is moved. False if it is not the program's. */
bool mapped_look_up(uintptr_t address, struct mapped_range *range);

/* `was` is that range, or NULL if there was none. `old` may be empty. */
void mapped_note_move(const struct mapped_call *call, struct range old, struct range new,
                      const struct mapped_range *was);

/* For a dump: visits the ranges in order of address, while other threads' calls wait. A site is an
 * index into a profile's mapped_rows, but may be newer than that profile. */
void mapped_visit(void (*visit)(void *context, const struct mapped_range *range), void *context);

static inline bool range_is_of_break(const struct mapped_range *range)
{
    return range->birth == 0;
}
