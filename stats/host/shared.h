/* Access to a word that other threads or processes use at the same time.
 *
 * The record's fields are plain integers, so that a counter's one writer adds to it in one
 * instruction and a reader can copy whole tables. Words with several users go through these.
 *
 * aarch64 reorders plain loads and stores, which x86-64 does not. So:
 * - shared_write follows all that came before it, and shared_read precedes all that comes after.
 * - A plain store that must follow another store, of any kind, needs order_stores between them.
 * - A load that checks what plain loads or a system call have read needs order_loads before it.
 * - A shared_read follows a shared_add or shared_swap, but on x86-64 it may pass a shared_write.
 * tests/ordering has a model of each place where the two fences matter.
 */
#pragma once

#include "stats/basics.h"

#ifndef __libc_single_threaded
#include <sys/single_threaded.h>
#endif

#define shared_read(word) __atomic_load_n(word, __ATOMIC_SEQ_CST)
#define shared_write(word, value) __atomic_store_n(word, value, __ATOMIC_RELEASE)
#define shared_swap(word, value) __atomic_exchange_n(word, value, __ATOMIC_SEQ_CST)
/* Gives the sum. */
#define shared_add(word, value) __atomic_add_fetch(word, value, __ATOMIC_SEQ_CST)

/* On x86-64 these emit nothing. */
#define order_stores() __atomic_thread_fence(__ATOMIC_RELEASE)
#define order_loads() __atomic_thread_fence(__ATOMIC_ACQUIRE)

/* The next two are for words that no other process writes. An atomic update waits for all earlier
 * stores, cache misses included, so they do without one while there is a single thread. */

/* Gives the sum. */
static inline int64_t threads_add(int64_t *word, int64_t value)
{
    return likely(__libc_single_threaded) ? *word += value : shared_add(word, value);
}

/* Returns whether `value` is a new high. A tie is not. */
static inline bool threads_raise(int64_t *high, int64_t value)
{
    int64_t seen = shared_read(high);
    if (value > seen && likely(__libc_single_threaded)) {
        *high = value;
        return true;
    }
    while (value > seen) {
        if (__atomic_compare_exchange_n(high, &seen, value, true, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            return true;
    }
    return false;
}

/* Reads a counter under its writer's feet. An aligned word is never torn, so the race is meant. */
__attribute__((no_sanitize("thread"))) static inline int64_t counter_peek(const int64_t *counter)
{
    return *(const volatile int64_t *)counter;
}
