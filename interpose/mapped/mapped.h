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

enum mapped_action {
    MAPPED_MAP,
    MAPPED_UNMAP,
    MAPPED_MOVE,
    MAPPED_PROTECT,
    MAPPED_KEEP_FROM_CHILD,
    MAPPED_GIVE_TO_CHILD,
    MAPPED_DISCARD, /* its pages go, and the range stays */
    MAPPED_MOVE_BREAK,
};

struct mapped_call {
    enum mapped_action action;
    struct caller caller;
    struct range old;      /* what it acts on; of the break, what it gives back */
    struct range new;      /* what it has mapped, once that is known */
    enum mapped_kind kind; /* of a new mapping, or that protection gives an anonymous range */
    bool keeps_old;        /* a move leaves the old range mapped */

    /* The rest is for mapped.c. */
    uint64_t latest_birth; /* when the call began */
    int64_t time_ns;
    bool needs_reading;
    struct mapped_range moved; /* as it was; empty if it is not the program's */
};

/* Before the system call, with `new` as long as it will be, but anywhere. False if the call is not
 * to be noted: it comes from inside the shim, and so from an allocator, or the process is not being
 * counted. Neither of these two changes errno, or takes more than a few frames of stack. */
bool mapped_begin(struct mapped_call *call);

/* After one that succeeded. */
void mapped_end(struct mapped_call *call);

/* For a dump: visits the ranges in order of address, while other threads' calls wait. A site is an
 * index into a profile's mapped_rows, but may be newer than that profile. */
void mapped_visit(void (*visit)(void *context, const struct mapped_range *range), void *context);

/* The same for the one range that holds an address; or an empty one. */
struct mapped_range mapped_range_at(uintptr_t address);

static inline bool range_is_of_break(const struct mapped_range *range)
{
    return range->birth == 0;
}
