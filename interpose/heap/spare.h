/* Giving spare memory back as the heap shrinks: caches, free pages and stamps.
 *
 * The shim has no thread to do that later, and any free may be a thread's last before it idles. So
 * each kind has a bound, and the free that passes it does the work. The thread is inside the shim,
 * on its shim stack.
 */
#pragma once

#include "interpose/heap/thread.h"

enum { SPARE_STEP_BYTES = 64 * KIB };

void spare_look(struct thread *thread, size_t freed_bytes);

static inline bool spare_look_is_due(const struct thread *thread)
{
    return arena_tally(&thread->arena).freed_bytes - thread->spare_marks.freed_bytes >=
           SPARE_STEP_BYTES;
}

/* For each free that is not quick. Those are never far apart while a thread's net bytes fall. */
static inline void spare_after_free(struct thread *thread, size_t size, bool is_tick)
{
    struct spare_marks *marks = &thread->spare_marks;
    struct tally tally = arena_tally(&thread->arena);
    marks->high_net_bytes =
        larger(marks->high_net_bytes, tally_level(&tally).bytes + (int64_t)size);
    if (unlikely(is_tick || spare_look_is_due(thread)))
        spare_look(thread, size);
}

/* The stamps of pages in which the native allocator has no block. */
void spare_sweep_stamps(const struct thread *thread);
