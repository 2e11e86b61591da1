#include "interpose/heap/thread.h"

#include "interpose/loader/next.h"
#include "interpose/platform/deferral.h"

struct thread no_thread = {.quick_generation = NO_GENERATION,
                           .cached_generation = NO_GENERATION,
                           .arena.generation = NO_GENERATION,
                           .fork_depth = -1};
_Thread_local struct thread_locals self = {.thread = &no_thread};

void shim_leave_signal_stack(void (*work)(void *context), void *context, void *top)
{
    uint64_t others = ~FAULT_SIGNALS;
    uint64_t mask;
    if ((!__libc_single_threaded && range_holds_word(self.roomy_stack, self.program_sp)) ||
        SYS(rt_sigprocmask, SIG_BLOCK, &others, &mask, sizeof mask) < 0) {
        work(context);
        return;
    }
    cpu_call_on_stack(work, context, top);
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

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

struct arena_call {
    struct thread *thread;
    void (*work)(struct arena *arena, void *context);
    void *context;
};

static void call_with_arena(void *context)
{
    const struct arena_call *call = context;
    call->work(&call->thread->arena, call->context);
}

bool shim_work_on_arena(void (*work)(struct arena *arena, void *context), void *context)
{
    struct arena_call call = {shim_enter(), work, context};
    if (!call.thread)
        return false;
    shim_call(call.thread, call_with_arena, &call);
    shim_leave(call.thread);
    return true;
}
