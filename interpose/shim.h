/* The state that the whole shim shares, and the way in and out of it.
 *
 * The shim is a guest. It starts no thread, keeps no descriptor while the program runs, and leaves
 * errno, the signal mask and the environment alone. When it fails, it counts less and says so.
 */
#pragma once

#include "interpose/heap/cache.h"
#include "stats/count/arena.h"
#include "stats/host/sys.h"
#include "stats/settings/settings.h"

#include <pthread.h>

#define EXPORTED __attribute__((visibility("default")))
#define COLD __attribute__((cold, noinline))

#pragma GCC visibility push(hidden)

enum process_stage {
    STAGE_NEW,        /* before the first call, and again in a forked child */
    STAGE_COUNTING,   /* there is a record */
    STAGE_UNMEASURED, /* there never will be: calls are only passed on */
};

/* What a child must not take over from its parent. The kernel zeroes this page at any kind of fork,
 * also one that runs no handlers. */
struct this_process {
    _Alignas(PAGE_BYTES) uintptr_t generation_offset; /* see current_generation() */
    struct record *record;
    enum process_stage stage;
    pid_t pid; /* a vfork child shares this page, and so has another */
    bool forked_by_libc;
    bool finished; /* the final profile is written */
    struct lock start_lock;
    struct lock threads_lock;
    struct lock dump_lock;
    struct lock limit_lock;
    struct lock signal_lock;
    struct lock mappings_lock;
    bool process_limit_reported;
    bool task_limit_reported;
    struct thread *threads;
    struct thread *ending_threads;
    struct thread *spare_threads;
    int64_t thread_count;
    int64_t threads_before_search;
};

/* What a forked child keeps. It is set at start-up, and changes only when such a child starts. */
struct shim {
    bool booted;
    bool quick_calls;      /* the allocator and settings allow the quick way */
    bool sandboxed;        /* a filter may now kill the program for a system call */
    uint32_t first_origin; /* a stamp holds its origin plus this; lower ones came through fork */
    int64_t fork_depth;
    const char *phase; /* the automatic one */
    struct settings settings;
};

#define GATE_CLOSED INT64_C(-1)

struct thread {
    int64_t gate;      /* the generation at which calls may go the quick way */
    uint32_t wide_key; /* what the stamps of its new blocks share; see stamp.h */
    uint32_t tiny_key;
    struct thread_sampling *sampling; /* kept when another thread takes this struct over */
    struct arena arena;
    struct block_cache cache;

    int64_t fork_depth;
    pid_t id;
    pthread_t handle;
    struct thread *next;
    struct thread **link; /* what points here */
};

struct thread_locals {
    struct thread *thread; /* never NULL: before its first call, one whose gate is closed */
    bool inside;           /* in the shim's own code: heap calls are passed on, not counted */
    bool snapshot_waits;   /* a signal came meanwhile */
    bool watched;          /* we shall hear when it ends */
    bool ending;
};

extern struct this_process this_process;
extern struct shim shim;
extern _Thread_local struct thread_locals self __attribute__((tls_model("initial-exec")));

/* The record's generation, found at an offset from the wiped page. With no record the offset is 0,
 * and reads itself. So one comparison notices news, start-up and fork alike. */
static inline int64_t current_generation(void)
{
    uintptr_t offset = __atomic_load_n(&this_process.generation_offset, __ATOMIC_RELAXED);
    return __atomic_load_n((int64_t *)((uintptr_t)&this_process + offset), __ATOMIC_RELAXED);
}

/* Starts whatever is not yet started, and brings the thread's arena up to date. */
struct thread *shim_attach(void);
void shim_take_waiting_snapshot(void);

/* From the quick way. Returns the gate, for shim_step_back. */
static inline int64_t shim_step_in(struct thread *thread)
{
    int64_t gate = thread->gate;
    self.inside = true;
    thread->gate = GATE_CLOSED;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return gate;
}

static inline void shim_step_out(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    self.inside = false;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (unlikely(self.snapshot_waits))
        shim_take_waiting_snapshot();
}

static inline void shim_step_back(struct thread *thread, int64_t gate)
{
    thread->gate = gate;
    shim_step_out();
}

/* Returns the calling thread, up to date, for shim_leave. NULL means that this call cannot be
 * counted: it comes from inside the shim, or there is no memory to count with. */
static inline struct thread *shim_enter(void)
{
    if (unlikely(self.inside))
        return NULL;
    self.inside = true;
    struct thread *thread = self.thread;
    if (unlikely(thread->arena.generation != current_generation()) && !(thread = shim_attach())) {
        shim_step_out();
        return NULL;
    }
    thread->gate = GATE_CLOSED;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return thread;
}

static inline void thread_open_gate(struct thread *thread)
{
    uint32_t origin = shim.first_origin + thread->arena.origin;
    if (likely(origin < TINY_ORIGINS))
        thread->tiny_key = tiny_key(origin);
    else if (origin < WIDE_ORIGINS)
        thread->tiny_key = 0;
    else
        return;
    thread->wide_key = wide_key(origin);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread->gate = thread->arena.generation;
}

static inline void shim_leave(struct thread *thread)
{
    if (likely(shim.quick_calls))
        thread_open_gate(thread);
    shim_step_out();
}

/* For wrappers that need libc's functions found, but nothing counted. */
void shim_boot(void);

/* Gives the process its record if it has none yet, and returns whether it is being counted. */
bool shim_start(void);

/* Nanoseconds since the process started. */
int64_t shim_now_ns(void);

/* Whether the caller is a vfork child, which must leave its parent's state alone. */
static inline bool shim_is_borrowed(void)
{
    return this_process.pid != 0 && this_process.pid != (pid_t)SYS(getpid);
}

#pragma GCC visibility pop
