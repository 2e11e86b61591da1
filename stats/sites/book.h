/* What the blocks of each stack and phase cost. Any thread may book, and only a new site takes the
 * record's lock. The part that runs for every block is inline.
 *
 * For the figures at the peak to be exact, book a block before the footprint rises by it, and its
 * free after the footprint has fallen.
 */
#pragma once

#include "stats/sites/lifetimes.h"
#include "stats/sites/sampler.h"
#include "stats/sites/tree.h"

#define SHORT_LIFE_NS MILLISECOND_NS

/* Zeroed but for `record`, it is empty. */
struct site_book {
    struct record *record;
    struct number_map sites;
};

/* Where one thread books. */
struct lane {
    uint32_t number;
    struct stored_lifetime *lifetimes;
};

/* False without memory. */
bool site_book_lane(struct site_book *book, uint32_t thread, struct lane *lane);

uint32_t site_book_add(struct site_book *book, uint32_t stack, uint32_t phase, uint32_t lane);

static inline uint64_t site_key(uint32_t stack, uint32_t phase, uint32_t lane)
{
    return (uint64_t)(phase * SITE_LANES + lane + 1) << 32 | stack;
}

/* A row of the table of sites: one with no stack once that is full, and NO_ROW without memory. */
static inline uint32_t site_book_find(struct site_book *book, uint32_t stack, uint32_t phase,
                                      uint32_t lane)
{
    uint32_t link = (uint32_t)map_get(&book->sites, site_key(stack, phase, lane));
    return likely(link) ? link - 1 : site_book_add(book, stack, phase, lane);
}

static inline void weight_add(struct weight *sum, struct weight part)
{
    threads_add(&sum->blocks, part.blocks);
    threads_add(&sum->bytes, part.bytes);
}

/* A site that has not seen the latest peak has not changed since. */
static inline struct stored_site *site_to_change(struct record *record, uint32_t row)
{
    struct stored_site *site = table_row(record, TABLE_SITES, row);
    int64_t peak_number = shared_read(&record->header->peak_number);
    if (shared_read(&site->peak_number) < peak_number) {
        int64_t live_bytes = shared_read(&site->allocated.bytes) - shared_read(&site->freed.bytes);
        shared_write(&site->at_peak_bytes, live_bytes);
        shared_write(&site->at_peak_variance, shared_read(&site->live_variance));
        shared_write(&site->peak_number, peak_number);
    }
    return site;
}

static inline bool is_estimate(struct weight weight, int64_t block_bytes)
{
    return weight.blocks != 1 || weight.bytes != block_bytes;
}

static inline void site_book_allocation(struct site_book *book, const struct sample *sample,
                                        int64_t block_bytes)
{
    struct stored_site *site = site_to_change(book->record, sample->site);
    weight_add(&site->allocated, sample->weight);
    if (unlikely(is_estimate(sample->weight, block_bytes))) {
        int64_t variance = byte_variance(sample->weight, block_bytes);
        threads_add(&site->allocations_variance, block_variance(sample->weight));
        threads_add(&site->allocated_variance, variance);
        threads_add(&site->live_variance, variance);
    }
}

struct death {
    int64_t block_bytes;
    int64_t time_ns;
    bool temporary; /* its thread has allocated nothing since */
};

static inline void site_book_free(struct site_book *book, const struct lane *lane,
                                  const struct sample *sample, struct death death)
{
    struct stored_site *site = site_to_change(book->record, sample->site);
    int64_t age_ns = death.time_ns - sample->born_ns;
    weight_add(&site->freed, sample->weight);
    weight_add(&lane->lifetimes->freed[lifetime_bucket_of(age_ns)], sample->weight);
    if (death.temporary)
        threads_add(&site->temporaries, sample->weight.blocks);
    if (age_ns <= SHORT_LIFE_NS)
        threads_add(&site->short_lived_bytes, sample->weight.bytes);
    if (unlikely(is_estimate(sample->weight, death.block_bytes)))
        threads_add(&site->live_variance, -byte_variance(sample->weight, death.block_bytes));
}
