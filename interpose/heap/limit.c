#include "interpose/heap/limit.h"

#include "interpose/heap/sites.h"
#include "interpose/platform/clock.h"
#include "interpose/platform/console.h"
#include "interpose/platform/environment.h"
#include "stats/count/counting.h"
#include "stats/count/tasks.h"

#include <stdlib.h>

WIPED_ON_FORK struct lock limit_lock;

static void report_once(struct thread *thread, const struct task *task, size_t size,
                        struct caller caller)
{
    WIPED_ON_FORK static bool reported[2]; /* for the process, and for any task */
    struct arena *arena = &thread->arena;
    if (shared_swap(&reported[task != NULL], true))
        return;
    struct stored_limit limit = {
        .limit_bytes = task ? task->limit_bytes : arena->record->limit_bytes,
        .request_bytes = (int64_t)size,
        .live_bytes =
            task ? arena_net_bytes(arena) - task->start_net_bytes : arena_sees_bytes(arena),
        .time_ns = clock_now_ns(),
        .task = task ? task->story.name : NO_ROW,
        .stack = sites_take_stack(thread, caller) - 1,
    };
    record_lock(arena->record);
    arena->record->header->limit = limit;
    record_unlock(arena->record);
    heap_hooks.take_snapshot(LIMIT_LABEL);
}

/* Returns whether the request goes ahead. */
static bool meet_limit(struct thread *thread, struct task *task, size_t size, struct caller caller)
{
    report_once(thread, task, size, caller);
    if (shim_settings.on_limit == LIMIT_ABORT) {
        console_write("heaptally: the heap limit is reached; aborting, as asked\n");
        shim_leave(thread);
        abort();
    }
    if (shim_settings.on_limit == LIMIT_FAIL)
        return false;
    /* The limit has done its work, and would now only keep calls off the quick way. */
    shared_write(task ? &task->limit_bytes : &thread->arena.record->limit_bytes, 0);
    record_notify_threads(thread->arena.record);
    return true;
}

bool limit_check(struct thread *thread, size_t size, size_t replaced_size, struct caller caller,
                 struct permit *permit)
{
    struct arena *arena = &thread->arena;
    /* No allocator grants this much, and readers would take it for damage to the record. */
    if (size >= LARGEST_FIGURE)
        return true;
    int64_t growth = (int64_t)size - (int64_t)replaced_size;
    if (growth <= 0)
        return true;
    struct task *task = task_over_limit(arena, growth);
    if (task && !meet_limit(thread, task, size, caller))
        return false;
    int64_t limit = shared_read(&arena->record->limit_bytes);
    if (limit == 0)
        return true;
    permit->locked = size_kind_of(size) == LARGE || !arena_stays_under_ceiling(arena, size);
    if (permit->locked)
        lock_take(&limit_lock);
    if (growth <= limit - arena_sees_bytes(arena))
        return true;
    limit_release(*permit);
    permit->locked = false;
    return meet_limit(thread, NULL, size, caller);
}
