/* Start-up, in three steps that each happen at first need: the image (boot), the process (its
 * record, again after each fork) and the thread. */
#include "interpose/dump/dump.h"
#include "interpose/heap/allocator.h"
#include "interpose/heap/allocator_choice.h"
#include "interpose/heap/capture.h"
#include "interpose/heap/phase_ranges.h"
#include "interpose/heap/stamp_pool.h"
#include "interpose/heap/threads.h"
#include "interpose/lineage/image.h"
#include "interpose/loader/loader_free.h"
#include "interpose/loader/next.h"
#include "interpose/mapped/calls.h"
#include "interpose/platform/deferral.h"
#include "interpose/platform/descriptors.h"
#include "interpose/platform/fork.h"
#include "interpose/platform/link_maps.h"
#include "interpose/platform/thread_stacks.h"
#include "interpose/process/exit.h"
#include "interpose/process/forks.h"
#include "interpose/process/handlers.h"
#include "interpose/process/lsan.h"
#include "interpose/process/record_start.h"
#include "interpose/scan/stop.h"
#include "stats/count/arena_life.h"
#include "stats/count/refresh.h"
#include "stats/host/pages.h"

#include <alloca.h>
#include <errno.h>

WIPED_ON_FORK static struct lock start_lock;

/* There is one thread: creating another allocates. */
static void boot(void)
{
    struct objects objects;
    if (!objects_list(&objects, alloca(objects_count() * sizeof(struct object))))
        __builtin_trap(); /* with no allocator to pass calls to, the program cannot run */
    next_find(&objects);
    if (link_maps_are_needed() && link_maps_cover((uintptr_t)&start_lock))
        loader_free_watch(&objects);
    mapping_calls_boot(&objects);
    environment_boot();
    fork_boot();
    image_describe(&objects);
    forks_boot();
    exit_boot();
    if (image_is_measurable())
        pages_keep_away_from((uintptr_t)&start_lock);
    stamp_pool_boot(shim_settings.stacks == STACKS_ALL);
    allocator_boot(&objects, (enum allocator_choice)shim_settings.allocator, image_is_measurable());
    thread_stacks_boot(objects_variable, &objects, object_storage_bytes(objects.shim),
                       objects.libpthread == objects.libc ? (struct range){0}
                                                          : object_data(objects.libpthread));
    lsan_boot(&objects);
    if (!image_is_measurable())
        return;
    capture_heap_calls(&objects);
    threads_boot();
    if (shim_settings.stacks != STACKS_NONE)
        points_boot();
    if (shim_settings.phase_source)
        phase_ranges_boot();
    handlers_boot();
}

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

static struct thread *attach(void)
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
        boot();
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

const struct heap_hooks heap_hooks = {attach, handle_waiting_signal, dump_snapshot};
