/* The arithmetic of tallies and balances. */
#pragma once

#include "stats/host/shared.h"
#include "stats/record/layout.h"

/* A footprint, or a change in it. */
struct level {
    int64_t bytes;
    int64_t blocks;
};

static inline struct level tally_level(const struct tally *tally)
{
    return (struct level){tally->allocated_bytes - tally->freed_bytes,
                          tally->allocations - tally->frees};
}

static inline void tally_add(struct tally *sum, struct tally part)
{
    sum->allocations += part.allocations;
    sum->allocated_bytes += part.allocated_bytes;
    sum->frees += part.frees;
    sum->freed_bytes += part.freed_bytes;
}

/* What the allocator set aside for so many blocks of each class. Any thread may ask. */
static inline int64_t counts_usable_bytes(const int64_t counts[SIZE_CLASSES],
                                          const int64_t *extra_bytes)
{
    int64_t bytes = counter_peek(extra_bytes);
    for (size_t size_class = 0; size_class < SMALL_CLASSES; size_class++)
        bytes += counter_peek(&counts[size_class]) * size_class_usable_bytes(size_class);
    return bytes;
}

static inline int64_t counts_live_usable_bytes(const struct thread_counts *counts)
{
    return counts_usable_bytes(counts->allocations, &counts->extra_allocated_bytes) -
           counts_usable_bytes(counts->frees, &counts->extra_freed_bytes);
}

/* Any thread may ask. */
static inline struct tally balance_tally(const struct balance *balance)
{
    const struct tally *tally = &balance->tally;
    return (struct tally){counter_peek(&tally->allocations), counter_peek(&tally->allocated_bytes),
                          counter_peek(&tally->frees), counter_peek(&tally->freed_bytes)};
}

/* Call before any change. A balance that has not seen the latest peak has not changed since, so
 * what it holds now is what it held then. No table is ever copied at a peak. */
static inline void balance_catch_up(struct balance *balance, int64_t peak_number)
{
    if (likely(balance->peak_number >= peak_number))
        return;
    balance->at_peak_bytes = tally_level(&balance->tally).bytes;
    shared_write(&balance->peak_number, peak_number);
    order_stores();
}

/* What was live at that mark, which is the latest. Any thread may ask. */
static inline int64_t balance_at_mark(const struct balance *balance, int64_t peak_number)
{
    uint64_t live_bytes = (uint64_t)counter_peek(&balance->tally.allocated_bytes) -
                          (uint64_t)counter_peek(&balance->tally.freed_bytes);
    order_loads();
    return shared_read(&balance->peak_number) >= peak_number ? counter_peek(&balance->at_peak_bytes)
                                                             : (int64_t)live_bytes;
}

static inline void balance_allocate(struct balance *balance, struct amount amount,
                                    int64_t peak_number)
{
    balance_catch_up(balance, peak_number);
    balance->tally.allocations += amount.blocks;
    forget_loaded_values();
    balance->tally.allocated_bytes += amount.bytes;
}

/* The count of frees is written last: when that shows no live block, a sweep may take the row. */
static inline void balance_free(struct balance *balance, struct amount amount, int64_t peak_number)
{
    balance_catch_up(balance, peak_number);
    balance->tally.freed_bytes += amount.bytes;
    shared_write(&balance->tally.frees, balance->tally.frees + amount.blocks);
}

/* Adds what is in `part`, when neither is changing. */
static inline void balance_merge(struct balance *sum, struct balance part, int64_t peak_number)
{
    balance_catch_up(sum, peak_number);
    balance_catch_up(&part, peak_number);
    sum->at_peak_bytes += part.at_peak_bytes;
    tally_add(&sum->tally, part.tally);
}
