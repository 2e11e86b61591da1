/* A thread's state, and its way into the shim and out again. */
#pragma once

#include "interpose/heap/cache.h"
#include "interpose/heap/own_record.h"
#include "interpose/platform/cpu.h"
#include "interpose/stacks/known_callers.h"
#include "stats/count/arena.h"
#include "stats/sites/sampler.h"

#include <pthread.h>

#define NO_GENERATION INT64_C(-1) /* as quick_generation: the thread is inside the shim */
#define NEVER_QUICK INT64_C(-2)

/* Just below each struct thread. It has room for a native allocator and a signal's frame. */
enum { SHIM_STACK_BYTES = 64 * KIB };

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): what the quick way reads is first */
struct thread {
    int64_t quick_generation;     /* the generation at which calls may go the quick way */
    int64_t cached_generation;    /* the same, if they can also use the cache unseen */
    uint64_t caller_context;      /* of its small blocks */
    const void *latest_block;     /* that it allocated */
    struct account *latest_freed; /* only a guess: see free.c */
    struct arena arena;
    struct block_cache cache;
    int64_t callers_version; /* see forget_stale_callers */
    struct known_callers callers;
    struct tracer *tracer;   /* NULL until the first stack, and kept for the next thread */
    bool takes_whole_stacks; /* it has a tracer, and there is room for what that finds */
    struct sampler sampler;
    uint64_t clock_ticks; /* the processor's counter, when it last read the clock for a sample */
    int64_t clock_ns;
    struct spare_marks {
        int64_t high_net_bytes; /* since it last emptied its caches */
        int64_t freed_bytes;    /* in all, when it last looked */
    } spare_marks;

    int64_t fork_depth;
    pid_t id;
    pthread_t handle;
    struct thread *next;
    struct thread **link;       /* what points here */
    const struct thread *older; /* among all of this process's */
};

struct thread_locals {
    struct thread *thread;     /* never NULL: before its first call, no_thread */
    struct range signal_stack; /* the alternate one, when last seen */
    struct range roomy_stack;  /* a part of that where the shim can work, with signals open */
    uintptr_t program_sp;      /* where it last left the program's stack, */
    uintptr_t shim_top;        /* and for which */
    bool is_interrupted;       /* a signal's handler has begun in the middle of the quick way */
    bool inside;       /* in the shim's own code: signals wait, and heap calls are not counted */
    bool signal_waits; /* a signal came meanwhile */
    bool watched;      /* we shall hear when it ends */
    bool ending;
};

INTERNAL extern _Thread_local struct thread_locals self;
INTERNAL extern struct thread no_thread;

/* What a heap call must start in the folders above this one. A call can come before any
 * constructor, so process/start.c hands these over as a constant. */
struct heap_hooks {
    /* Starts whatever is not yet started, and brings the thread's arena up to date. */
    struct thread *(*catch_up)(void);
    void (*handle_waiting_signal)(void);
    void (*take_snapshot)(const char *label);
};

INTERNAL extern const struct heap_hooks heap_hooks;

/* The kernel puts a signal's frame at the top of the alternate stack unless the thread is on that,
 * so signals are blocked while a handler's frames are left there. */
void shim_leave_signal_stack(void (*work)(void *context), void *context, void *top);

static inline void shim_call_on(void *top, void (*work)(void *context), void *context)
{
    self.program_sp = cpu_stack_pointer();
    self.shim_top = (uintptr_t)top;
    if (unlikely(range_holds_word(self.signal_stack, self.program_sp)))
        shim_leave_signal_stack(work, context, top);
    else
        cpu_call_on_stack(work, context, top);
}

/* The program's stack may have room for glibc's malloc and no more. So whatever goes deeper than a
 * few frames runs on the thread's shim stack. The thread is inside the shim, and may be NULL. */
static inline void shim_call(struct thread *thread, void (*work)(void *context), void *context)
{
    if (likely(thread && (uintptr_t)thread - cpu_stack_pointer() > SHIM_STACK_BYTES))
        shim_call_on(thread, work, context);
    else
        work(context);
}

static inline void set_quick_generation(struct thread *thread, int64_t generation)
{
    shared_write(&thread->quick_generation, generation);
    if (cached_calls)
        thread->cached_generation = generation;
}

/* For work that makes no heap call. shim_step_out ends it. */
static inline void shim_hold_signals(void)
{
    self.inside = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* From the quick way. Returns the generation, for shim_step_back. A signal's handler may have
 * forked since the caller checked that. */
static inline int64_t shim_step_in(struct thread *thread)
{
    int64_t quick_generation = thread->quick_generation;
    self.inside = true;
    thread->quick_generation = thread->cached_generation = NO_GENERATION;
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
    set_quick_generation(thread, quick_generation);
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
        !(thread = heap_hooks.catch_up())) {
        shim_step_out();
        return NULL;
    }
    thread->quick_generation = thread->cached_generation = NO_GENERATION;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return thread;
}

/* A known caller leads to an account of one epoch, and through code that may since have gone. */
static inline void forget_stale_callers(struct thread *thread)
{
    int64_t version = thread->arena.epoch + shared_read(&module_unloads);
    if (unlikely(thread->callers_version != version)) {
        thread->callers_version = version;
        known_callers_clear(&thread->callers);
        if (thread->tracer)
            tracer_forget_frames(thread->tracer);
    }
}

static inline uint64_t caller_context(const struct thread *thread, enum size_kind kind)
{
    struct birthplace place = thread->arena.place;
    uint64_t mixed = (((uint64_t)place.tag << 16 | place.phase) * SIZE_KINDS + kind) *
                     UINT64_C(0xbf58476d1ce4e5b9);
    return 2 * (mixed ^ mixed >> 32);
}

static inline void allow_quick_calls(struct thread *thread)
{
    forget_stale_callers(thread);
    thread->caller_context = caller_context(thread, SMALL);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    set_quick_generation(thread, thread->arena.generation);
}

static inline void shim_leave(struct thread *thread)
{
    if (likely(quick_calls))
        allow_quick_calls(thread);
    else
        shared_write(&thread->quick_generation, NEVER_QUICK);
    shim_step_out();
}

/* For wrappers that need libc's functions found, but nothing counted. */
void shim_boot(void);

/* Gives the process its record if it has none yet, and returns whether it is being counted. */
bool shim_start(void);

/* Enters the shim and works on the thread's arena, on the shim stack. False if it cannot enter. */
bool shim_work_on_arena(void (*work)(struct arena *arena, void *context), void *context);
