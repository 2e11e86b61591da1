/* The few words that every file uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A counted array, and the loop over one. */
#define LIST(type)    \
    struct {          \
        type *rows;   \
        size_t count; \
    }
#define FOR_EACH(row, list)                                                                      \
    for (__typeof__((list).rows + 0) row = (list).rows; row && row < (list).rows + (list).count; \
         row++)

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define MICROSECOND_NS INT64_C(1000)
#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS INT64_C(1000000000)
#define HOUR_NS (3600 * SECOND_NS)

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* `unit` is a power of two. */
static inline size_t round_up(size_t value, size_t unit)
{
    return (value + unit - 1) & ~(unit - 1);
}

/* Emits nothing. It keeps the compiler from holding on to what it has read, or from building a
 * vector of two stores, where that would lengthen the quick way. */
static inline void forget_loaded_values(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}
