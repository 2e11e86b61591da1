#include "interpose/heap/tick.h"

#include "stats/count/pauses.h"

void tick_finish(struct thread *thread, int64_t started_ns, enum pause_call call, size_t size)
{
    int64_t ended_ns = clock_now_ns();
    /* A clock that is read twice in a row shows its own cost. */
    int64_t clock_ns = clock_now_ns() - ended_ns;
    pause_note(thread->arena.record, call, size, larger(ended_ns - started_ns - clock_ns, 0));
}
