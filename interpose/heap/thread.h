/* A thread's state, and its way into the shim and out again. */
#pragma once

#include "interpose/heap/cache.h"
#include "interpose/heap/own_record.h"
#include "stats/count/arena.h"

#include <pthread.h>

#define NO_GENERATION INT64_C(-1)

struct thread {
    int64_t quick_generation; /* the generation at which calls may go the quick way */
    uint32_t wide_key;        /* what the stamps of its new blocks share; see stamp.h */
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
    struct thread *thread; /* never NULL: before its first call, no_thread */
    bool inside;           /* in the shim's own code: heap calls are passed on, not counted */
    bool signal_waits;     /* a signal came meanwhile */
    bool watched;          /* we shall hear when it ends */
    bool ending;
};

INTERNAL extern _Thread_local struct thread_locals self;
INTERNAL extern struct thread no_thread;

/* Whether the allocator and the settings allow the quick way. */
INTERNAL extern bool quick_calls;

/* What a heap call must start in the folders above this one. A call can come before any
 * constructor, so process/start.c hands these over as a constant. */
struct heap_hooks {
    /* Starts whatever is not yet started, and brings the thread's arena up to date. */
    struct thread *(*attach)(void);
    void (*handle_waiting_signal)(void);
    void (*take_snapshot)(const char *label);
};

INTERNAL extern const struct heap_hooks heap_hooks;

/* From the quick way. Returns the generation, for shim_step_back. */
static inline int64_t shim_step_in(struct thread *thread)
{
    int64_t quick_generation = thread->quick_generation;
    self.inside = true;
    thread->quick_generation = NO_GENERATION;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return quick_generation;
}

static inline void shim_step_out(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    self.inside = false;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (unlikely(self.signal_waits))
        heap_hooks.handle_waiting_signal();
}

static inline void shim_step_back(struct thread *thread, int64_t quick_generation)
{
    thread->quick_generation = quick_generation;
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
    if (unlikely(thread->arena.generation != current_generation()) &&
        !(thread = heap_hooks.attach())) {
        shim_step_out();
        return NULL;
    }
    thread->quick_generation = NO_GENERATION;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return thread;
}

static inline void allow_quick_calls(struct thread *thread)
{
    uint32_t origin = first_origin + thread->arena.origin;
    if (likely(origin < TINY_ORIGINS))
        thread->tiny_key = tiny_key(origin);
    else if (origin < WIDE_ORIGINS)
        thread->tiny_key = 0;
    else
        return;
    thread->wide_key = wide_key(origin);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread->quick_generation = thread->arena.generation;
}

static inline void shim_leave(struct thread *thread)
{
    if (likely(quick_calls))
        allow_quick_calls(thread);
    shim_step_out();
}

/* For wrappers that need libc's functions found, but nothing counted. */
void shim_boot(void);

/* Gives the process its record if it has none yet, and returns whether it is being counted. */
bool shim_start(void);
