/* Start-up, in three steps that each happen at first need: the image (boot), the process (its
 * record, again after each fork) and the thread. */
#include "interpose/dump/dump.h"
#include "interpose/heap/allocator.h"
#include "interpose/heap/threads.h"
#include "interpose/loader/next.h"
#include "interpose/platform/deferral.h"
#include "interpose/platform/descriptors.h"
#include "interpose/platform/fork.h"
#include "interpose/process/boot.h"
#include "interpose/process/record_start.h"
#include "interpose/scan/stop.h"
#include "stats/count/arena_life.h"
#include "stats/count/refresh.h"

#include <errno.h>

WIPED_ON_FORK static struct lock start_lock;

static void start_process(void *parent_record)
{
    *(struct record **)parent_record = process_start();
}

static void start_thread(void *unused)
{
    (void)unused;
    struct thread *before_fork = self.thread == &no_thread ? NULL : self.thread;
    struct record *parent_record = NULL;
    if (own_stage == STAGE_NEW)
        descriptors_apart_if_possible(start_process, &parent_record);
    struct thread *thread = own_stage == STAGE_COUNTING ? thread_start() : NULL;
    if (thread && before_fork && before_fork->arena.record == parent_record)
        scopes_inherit(&thread->arena, &before_fork->arena);
    /* A call that was interrupted by this fork may yet go on, and write there. */
    if (!self.is_interrupted && !(own_record && record_is_guest(own_record)))
        record_destroy(parent_record);
    self.thread = thread ? thread : &no_thread;
}

static void refresh(void *context)
{
    struct thread *thread = context;
    arena_refresh(&thread->arena);
    if (unlikely(!allocator.is_cached) && thread->cache.is_open)
        cache_close(&thread->cache);
}

static struct thread *catch_up(void)
{
    static _Alignas(16) char start_stack[SHIM_STACK_BYTES];
    struct thread *thread = self.thread;
    enum process_stage stage = shared_read(&own_stage);
    if (stage == STAGE_COUNTING && thread->fork_depth == fork_depth) {
        shim_call(thread, refresh, thread);
        return thread;
    }
    if (stage == STAGE_UNMEASURED)
        return NULL;
    int program_errno = errno;
    if (!next.malloc) {
        boot(); /* there is one thread: creating another allocates */
        start_thread(NULL);
    } else {
        lock_take(&start_lock);
        shim_call_on(start_stack + sizeof start_stack, start_thread, NULL);
        lock_release(&start_lock);
    }
    errno = program_errno;
    return self.thread == &no_thread ? NULL : self.thread;
}

static void handle_waiting_signal(void)
{
    self.signal_waits = false;
    stop_if_asked();
    signals_release();
}

const struct heap_hooks heap_hooks = {catch_up, handle_waiting_signal, dump_snapshot};
