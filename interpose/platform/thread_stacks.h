/* The stacks and thread-local storage that glibc has set up, found the way a debugger finds them.
 * So they include threads that never allocate, and those that have ended. */
#pragma once

#include "interpose/platform/range.h"

enum stack_use {
    STACK_IN_USE, /* its thread runs, or has yet to be joined */
    STACK_CACHED, /* for a later thread */
};

/* `find` gives the address of a symbol of libc's or the loader's, or NULL. */
void thread_stacks_boot(const void *(*find)(const void *context, const char *name),
                        const void *context, size_t shim_storage_bytes,
                        struct range libpthread_data /* empty if that is part of libc */);

/* Visits the threads whose stacks glibc mapped: not the first, nor one that was given a stack.
 * `thread` is its thread pointer. While threads start and end, some may be missed. */
void thread_stacks_visit(void (*visit)(void *context, uintptr_t thread, enum stack_use use),
                         void *context);

/* The stack of any thread, with its storage at the top. Empty for the first thread. */
struct range thread_stack(uintptr_t thread);

/* The calling thread's. For the first thread, a part that it can surely grow to. */
struct range thread_own_stack(void);

/* The calling thread's id as glibc has it, or 0. */
int thread_noted_id(void);

/* Whether the calling thread is past its destructors. glibc still frees a few blocks then. */
bool thread_is_exiting(void);

struct first_thread {
    uintptr_t pointer;
    uintptr_t frames_end; /* above, its stack holds only the arguments and the environment */
};

struct first_thread thread_first(void);

/* A thread's static thread-local storage and its descriptor, in the processor's order. */
struct range thread_storage(uintptr_t thread);

/* The descriptor, and the link to the table of dynamic storage. */
struct range thread_descriptor(uintptr_t thread);

/* The part of that which is the shim's and jemalloc's. */
struct range thread_shim_storage(uintptr_t thread);
