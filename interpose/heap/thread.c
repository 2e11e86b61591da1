#include "interpose/heap/thread.h"

#include "interpose/loader/next.h"

struct thread no_thread = {.quick_generation = NO_GENERATION,
                           .cached_generation = NO_GENERATION,
                           .arena.generation = NO_GENERATION,
                           .fork_depth = -1};
_Thread_local struct thread_locals self = {.thread = &no_thread, .other = &no_thread};

bool shim_start(void)
{
    struct thread *thread = shared_read(&own_stage) == STAGE_NEW ? shim_enter() : NULL;
    if (thread)
        shim_leave(thread);
    return shared_read(&own_stage) == STAGE_COUNTING;
}

void shim_boot(void)
{
    if (unlikely(!next.malloc))
        shim_start();
}
