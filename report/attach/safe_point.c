/* libc is stripped, so nothing tells its allocator from the rest of it. A thread is safe in libc
 * only where it sleeps in a call that neither the allocator nor fork makes, and where its stack
 * begins. */
#include "report/attach/safe_point.h"

#include "stats/host/mappings.h"
#include "stats/host/range.h"

#include <linux/futex.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_FRAMES = 512,
    FIRST_FRAMES = 2,         /* of libc's, below main or a thread's function */
    WAY_BACK_BYTES = 6 * KIB, /* as a signal's frame needs */
    ROOMY_BYTES = 512 * KIB,
    HEAP_ALIGNMENT = 64 * MIB, /* glibc's and Go's heaps follow the unused end of another */
};

static bool is_libcs(enum library_kind kind)
{
    return kind == LIBRARY_LIBC || kind == LIBRARY_THREADS;
}

static bool is_in(const struct libraries *libraries, const char *function, uint64_t address)
{
    uint64_t bytes = 0;
    uint64_t start = library_symbol(libraries->of_kind[LIBRARY_LIBC], function, &bytes);
    return address - start < bytes;
}

/* `frames` are the innermost ones that are libc's. */
static bool sleeps_safely(const struct libraries *libraries, const struct tracee *tracee,
                          const uint64_t *frames, size_t count)
{
    static const long with_locks[] = {SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise,
                                      SYS_brk,  SYS_clone,  SYS_clone3, SYS_execve};
    const struct sleep *sleep = &tracee->sleep;
    if (!cpu_was_asleep(&tracee->stopped, sleep))
        return false;
    for (size_t i = 0; i < COUNT_OF(with_locks); i++)
        if (sleep->number == with_locks[i])
            return false;
    /* That is how libc waits for its own locks. */
    if (sleep->number != SYS_futex || ((int)sleep->arguments[1] & FUTEX_CMD_MASK) != FUTEX_WAIT)
        return true;
    if (count == 1 && is_in(libraries, "syscall", frames[0]))
        return true;
    for (size_t i = 0; i < count; i++)
        if (library_kind_at(libraries, frames[i]) == LIBRARY_LIBC)
            return i + 2 >= count && is_in(libraries, "pthread_mutex_lock", frames[count - 1]);
    return true;
}

/* PostgreSQL forks its workers in a signal's handler, which has interrupted one of these. */
static bool takes_no_lock(const struct libraries *libraries, uint64_t frame)
{
    static const char *const names[] = {"select", "poll", "epoll_wait", "sigsuspend",
                                        "sigprocmask"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (is_in(libraries, names[i], frame))
            return true;
    return false;
}

static const char *obstacle_among(const struct libraries *libraries, const struct tracee *tracee,
                                  const uint64_t *frames, size_t count)
{
    enum library_kind kinds[MOST_FRAMES];
    for (size_t i = 0; i < count; i++) {
        kinds[i] = library_kind_at(libraries, frames[i]);
        /* Rust and GLib sleep in `syscall`, which the gate only passes on. */
        if (i == 1 && kinds[i] == LIBRARY_ATTACHED && is_in(libraries, "syscall", frames[0]))
            kinds[i] = LIBRARY_OTHER;
        if (kinds[i] == LIBRARY_LOADER)
            return "loading a library";
        if (kinds[i] == LIBRARY_ALLOCATOR || kinds[i] == LIBRARY_ATTACHED)
            return "in its allocator";
    }
    size_t inner = 0;
    while (inner < count && is_libcs(kinds[inner]))
        inner++;
    size_t outer = count - (count > inner && !is_libcs(kinds[count - 1])); /* past _start */
    for (int i = 0; i < FIRST_FRAMES && outer > inner && is_libcs(kinds[outer - 1]); i++)
        outer--;
    for (size_t i = inner; i < outer; i++)
        if (is_libcs(kinds[i]) && (i + 1 == outer || !is_libcs(kinds[i + 1])) &&
            !takes_no_lock(libraries, frames[i]))
            return "in a signal handler, or a function that libc has called";
    if (count == 0 || (inner > 0 && !sleeps_safely(libraries, tracee, frames, inner)))
        return "busy in libc";
    return NULL;
}

/* A coroutine's stack may have no room, and something else below it. A thread's own has a guard
 * there, or grows. */
GArray *safe_stacks_of(const struct target *target)
{
    GArray *stacks = g_array_new(FALSE, FALSE, sizeof(struct range));
    uint64_t guard_end = 0;
    AUTO_RELEASED struct scratch scratch = {0};
    mapping_list mappings;
    mappings_list(target->pid, &mappings, &scratch);
    FOR_EACH (mapping, mappings) {
        uint64_t start = mapping->start;
        if ((start == guard_end && start % HEAP_ALIGNMENT != 0) ||
            mapping->kind == MAPPING_FIRST_STACK)
            g_array_append_vals(stacks, &(struct range){start + WAY_BACK_BYTES, mapping->end}, 1);
        bool is_guard =
            !(mapping->readable || mapping->writable || mapping->executable || mapping->shared);
        guard_end = is_guard ? mapping->end : 0;
    }
    return stacks;
}

static const struct range *stack_of(const GArray *stacks, const struct tracee *tracee)
{
    uint64_t sp = cpu_sp(&tracee->stopped);
    FOR_EACH_ITEM (const struct range, stack, stacks)
        if (sp >= stack->start && sp < stack->end)
            return stack;
    return NULL;
}

bool safe_stack_is_roomy(const GArray *stacks, const struct tracee *tracee)
{
    const struct range *stack = stack_of(stacks, tracee);
    uint64_t sp = cpu_sp(&tracee->stopped);
    struct rlimit limit;
    uint64_t descriptor = 0;
    size_t bytes;
    /* A thread's list of robust locks is in its descriptor, at the top of its own stack. */
    syscall(SYS_get_robust_list, tracee->thread, &descriptor, &bytes);
    if (descriptor > sp && descriptor < stack->end)
        return sp - stack->start > ROOMY_BYTES;
    return stack == &g_array_index(stacks, struct range, stacks->len - 1) &&
           tracee->thread == tracee->target->pid &&
           prlimit(tracee->thread, RLIMIT_STACK, NULL, &limit) == 0 &&
           stack->end - sp + ROOMY_BYTES < limit.rlim_cur;
}

/* Boehm's collector and Mono stop threads with SIGPWR, also one that holds the allocator's lock.
 * The thread that we have stopped may be the one that would let it go on. */
bool collector_is_at_work(const struct tracee *tracee)
{
    const uint64_t stop = signal_in_mask(SIGPWR);
    /* Go has a handler for every signal, and many threads to look at. */
    uint64_t handled = status_mask(tracee->thread, "SigCgt") & (stop | signal_in_mask(SIGSTKFLT));
    g_autoptr(GArray) threads = handled == stop ? target_threads(tracee->target) : NULL;
    FOR_EACH_ITEM (const pid_t, thread, threads) {
        struct sleep sleep;
        if (*thread == tracee->thread)
            continue;
        /* In the order in which it passes through them. */
        if (status_mask(*thread, "SigPnd") & stop)
            return true;
        if (!(status_mask(*thread, "SigBlk") & stop))
            continue;
        thread_may_be_stopped(*thread, &sleep);
        if (sleep.number < 0 || sleep.number == SYS_rt_sigsuspend)
            return true;
    }
    return false;
}

const char *safe_point_obstacle(const struct libraries *libraries, const GArray *stacks,
                                const struct tracee *tracee)
{
    uint64_t frames[MOST_FRAMES];
    size_t count = libraries_walk(libraries, tracee->thread, frames, MOST_FRAMES);
    const char *obstacle = obstacle_among(libraries, tracee, frames, count);
    return obstacle || stack_of(stacks, tracee) ? obstacle : "on a stack that may have no room";
}
