#include "interpose/heap/threads.h"

#include "interpose/heap/allocator.h"
#include "interpose/heap/sampling.h"
#include "interpose/heap/sites.h"
#include "interpose/loader/next.h"
#include "interpose/platform/fork.h"
#include "interpose/platform/sandbox.h"
#include "stats/count/arena_life.h"
#include "stats/host/pages.h"
#include "stats/host/procfs.h"
#include "stats/host/sys.h"

#include <errno.h>
#include <linux/membarrier.h>

enum { KERNEL_NAME_BYTES = 16, LEAST_THREADS_BEFORE_SEARCH = 16, MOST_YIELDS = 64 };

WIPED_ON_FORK static struct {
    struct lock lock;
    struct thread *active;
    struct thread *ending;
    struct thread *spare;
    int64_t count;
    int64_t count_before_search;
} threads;

static const struct thread *newest_thread;
static pthread_key_t ending_key;
static bool has_ending_key;

static void link_into(struct thread **list, struct thread *thread)
{
    thread->next = *list;
    thread->link = list;
    if (*list)
        (*list)->link = &thread->next;
    *list = thread;
}

static void move_to(struct thread **list, struct thread *thread)
{
    *thread->link = thread->next;
    if (thread->next)
        thread->next->link = thread->link;
    link_into(list, thread);
}

static void close_gone_threads(struct thread *thread)
{
    for (struct thread *following; thread; thread = following) {
        following = thread->next;
        if (!thread->id || SYS(tgkill, own_pid, thread->id, 0) != -ESRCH)
            continue;
        arena_close(&thread->arena);
        move_to(&threads.spare, thread);
        threads.count--;
    }
}

static struct thread *find_spare(void)
{
    close_gone_threads(threads.ending);
    /* A thread whose first call came after its destructors never said that it was ending. */
    if (threads.count > larger(threads.count_before_search, LEAST_THREADS_BEFORE_SEARCH)) {
        close_gone_threads(threads.active);
        threads.count_before_search = 2 * threads.count;
    }
    char *stack = threads.spare ? NULL : pages_map(SHIM_STACK_BYTES + sizeof(struct thread));
    if (stack) {
        struct thread *fresh = (struct thread *)(stack + SHIM_STACK_BYTES);
        fresh->older = newest_thread;
        shared_write(&newest_thread, fresh);
        link_into(&threads.spare, fresh);
    }
    return threads.spare;
}

static void watch_for_ending(void)
{
    self.watched = true;
    if (has_ending_key)
        next.pthread_setspecific(ending_key, &self);
}

static void retire(struct thread *thread)
{
    cache_close(&thread->cache);
    arena_retire(&thread->arena);
}

struct thread *thread_start(void)
{
    static uint64_t started;
    char name[KERNEL_NAME_BYTES] = "";
    own_record_expect_threads();
    lock_take(&threads.lock);
    if (SYS(prctl, PR_GET_NAME, name) < 0)
        name_copy(name, sizeof name, own_record->header->identity.program);
    struct thread *thread = find_spare();
    if (thread && arena_open(&thread->arena, own_record, name)) {
        thread->quick_generation = thread->cached_generation = NO_GENERATION;
        thread->fork_depth = fork_depth;
        /* A vfork child acts for its parent's thread, but does not know that thread's id. */
        thread->id = is_vfork_child() ? 0 : (pid_t)SYS(gettid);
        thread->handle = pthread_self();
        threads.count++;
        move_to(self.ending ? &threads.ending : &threads.active, thread);
    } else {
        thread = NULL;
    }
    lock_release(&threads.lock);
    if (!thread) {
        record_note(own_record, SHORTFALL_UNCOUNTED_CALLS);
        return NULL;
    }
    sites_adopt(thread);
    sampling_adopt(thread, shared_add(&started, 1));
    cache_open(&thread->cache);
    thread->spare_marks.high_net_bytes = arena_net_bytes(&thread->arena);
    if (self.ending)
        retire(thread);
    else
        watch_for_ending();
    return thread;
}

static bool has_arena(void)
{
    return own_stage == STAGE_COUNTING && self.thread->fork_depth == fork_depth;
}

static void take_own_name(struct thread *thread)
{
    char name[KERNEL_NAME_BYTES];
    if (SYS(prctl, PR_GET_NAME, name) == 0)
        arena_rename(&thread->arena, name);
}

static void at_thread_ending(void *unused)
{
    (void)unused;
    self.ending = true;
    if (allocator.before_thread_ends) {
        shim_hold_signals();
        allocator.before_thread_ends();
        shim_step_out();
    }
    struct thread *thread = has_arena() ? shim_enter() : NULL;
    if (!thread)
        return;
    thread->id = (pid_t)SYS(gettid);
    take_own_name(thread);
    retire(thread);
    lock_take(&threads.lock);
    move_to(&threads.ending, thread);
    lock_release(&threads.lock);
    shim_leave(thread);
}

pthread_key_t threads_last_key(void)
{
    return ending_key;
}

void threads_boot(void)
{
    has_ending_key = pthread_key_create(&ending_key, at_thread_ending) == 0;
}

/* A thread steps in without a fence, so the kernel has to make one for it. */
static bool fence_all_threads(void)
{
    if (__libc_single_threaded || !sandbox_allows(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED))
        return __libc_single_threaded;
    return SYS(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0 ||
           (SYS(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) == 0 &&
            SYS(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0);
}

bool threads_notice(const struct thread *caller)
{
    if (!fence_all_threads())
        return false;
    record_notify_threads(own_record);
    int64_t generation = current_generation();
    int yields = 0;
    for (const struct thread *thread = shared_read(&newest_thread); thread;
         thread = thread->older) {
        while (thread != caller && shared_read(&thread->quick_generation) == NO_GENERATION &&
               shared_read(&thread->arena.generation) < generation) {
            if (yields++ == MOST_YIELDS)
                return false;
            SYS(sched_yield);
        }
    }
    return true;
}

void threads_add_levels(struct level levels[SIZE_KINDS])
{
    for (const struct thread *thread = shared_read(&newest_thread); thread;
         thread = thread->older) {
        struct tally tally = arena_tally(&thread->arena);
        struct level large = thread->arena.large;
        levels[SMALL].bytes += tally_level(&tally).bytes - large.bytes;
        levels[SMALL].blocks += tally_level(&tally).blocks - large.blocks;
        levels[LARGE].bytes += large.bytes;
        levels[LARGE].blocks += large.blocks;
    }
}

void threads_forget(void)
{
    newest_thread = NULL;
}

void threads_read_names(void)
{
    if (__libc_single_threaded && has_arena()) {
        take_own_name(self.thread); /* far quicker than /proc */
        return;
    }
    if (!lock_try(&threads.lock))
        return;
    for (struct thread *thread = threads.active; thread; thread = thread->next) {
        char text[KERNEL_NAME_BYTES + 1];
        long length = procfs_read(0, procfs_of_thread(thread->id, "comm").text, text, sizeof text);
        if (length > 0) {
            text[length - 1] = '\0';
            arena_rename(&thread->arena, text);
        }
    }
    lock_release(&threads.lock);
}

void thread_follow_renaming(pthread_t handle, const char *name)
{
    if (shared_read(&own_stage) != STAGE_COUNTING || self.inside || is_vfork_child())
        return;
    char cut[KERNEL_NAME_BYTES] = "";
    memcpy(cut, name, strnlen(name, sizeof cut - 1));
    struct thread *caller = shim_enter();
    lock_take(&threads.lock);
    struct thread *thread = threads.active;
    while (thread && !pthread_equal(thread->handle, handle))
        thread = thread->next;
    if (thread)
        arena_rename(&thread->arena, cut);
    lock_release(&threads.lock);
    if (caller)
        shim_leave(caller);
}

EXPORTED int pthread_setname_np(pthread_t handle, const char *name)
{
    shim_boot();
    int error = next.pthread_setname_np(handle, name);
    if (!error)
        thread_follow_renaming(handle, name);
    return error;
}

/* Only a thread that sets a key runs the program's code in the late rounds of destructors. Watching
 * it from then on means that we hear of its ending in time. */
static void watch_thread_with_keys(void)
{
    shim_boot();
    bool was_inside = self.inside;
    self.inside = true;
    watch_for_ending();
    if (!was_inside)
        shim_step_out();
}

EXPORTED int pthread_setspecific(pthread_key_t key, const void *value)
{
    if (unlikely(!self.watched))
        watch_thread_with_keys();
    return next.pthread_setspecific(key, value);
}

EXPORTED int tss_set(tss_t key, void *value)
{
    if (unlikely(!self.watched))
        watch_thread_with_keys();
    return next.tss_set(key, value);
}
