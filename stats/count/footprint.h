/* The process's footprint and its peak.
 *
 * A thread may keep a change of up to its allowance to itself before it publishes it. A thread that
 * is alone also reports each of its highs, so the peak is exact. With several, the peak is the
 * highest published sum, and is off by at most the sum of their allowances. Nothing takes a lock.
 */
#pragma once

#include "stats/record/balance.h"
#include "stats/record/record.h"

/* Allowances add up to at most LEAST_ALLOWANCE_BYTES per thread plus peak / ALLOWANCE_POOL_DIVISOR.
 * That is under 3/4 of 4 KiB per thread plus 1/4 of 0.1%, so never above the larger of those two.
 */
enum { LEAST_ALLOWANCE_BYTES = 3072, ALLOWANCE_POOL_DIVISOR = 4096 };

struct observation {
    struct level level;
    int64_t small_bytes;
    int64_t time_ns;
    int64_t known_allowance_bytes; /* of the thread whose every call is in `level` */
    bool is_after_fall;
    bool is_before_free;
};

static inline struct level footprint_level(const struct record *record)
{
    const struct footprint *footprint = &record->header->footprint;
    return (struct level){shared_read(&footprint->bytes), shared_read(&footprint->blocks)};
}

/* The sum of all threads' allowances. */
static inline int64_t footprint_slack_bytes(const struct record *record)
{
    const struct footprint *footprint = &record->header->footprint;
    return LEAST_ALLOWANCE_BYTES * shared_read(&footprint->threads) +
           shared_read(&footprint->extra_allowance_bytes);
}

/* How far the true peak may be from the one that was seen. */
int64_t footprint_error_bytes(const struct record *record);

/* Adds a thread's change, all of one kind of block. Returns the observation that results. */
struct observation footprint_publish(struct record *record, enum size_kind kind,
                                     struct level change);

/* Whether what was live at the peak is in the origins and shares, and no longer in the balances. */
static inline bool peak_is_set_aside(const struct record *record)
{
    return shared_read(&record->header->marks.set_aside_bytes) ==
           shared_read(&record->header->footprint.peak_bytes);
}

/* For a level that is above the bar, but no new peak. Returns whether it was marked. */
bool footprint_mark_lesser_high(struct record *record, int64_t bytes, int64_t time_ns,
                                bool is_before_free);

/* Raises the highs. Returns whether the peak number moved; the caller notifies the other threads.
 */
static inline bool footprint_observe(struct record *record, const struct observation *observation)
{
    struct footprint *footprint = &record->header->footprint;
    threads_raise(&footprint->small_peak_bytes, observation->small_bytes);
    threads_raise(&footprint->window_peak_bytes, observation->level.bytes);
    if (!threads_raise(&footprint->peak_bytes, observation->level.bytes))
        return unlikely(observation->level.bytes > shared_read(&record->header->marks.bar_bytes)) &&
               !observation->is_after_fall &&
               footprint_mark_lesser_high(record, observation->level.bytes, observation->time_ns,
                                          observation->is_before_free);
    shared_write(&footprint->peak_blocks, observation->level.blocks);
    shared_write(&footprint->peak_time_ns, observation->time_ns);
    shared_write(&footprint->peak_error_bytes,
                 footprint_slack_bytes(record) - observation->known_allowance_bytes);
    threads_add(&record->header->peak_number, 1);
    return true;
}

/* Notes how high the footprint may be by now, unseen. */
void footprint_note_reach(struct record *record, int64_t published_bytes);

/* A thread joins with the least allowance, which it gets back, and leaves with all published. */
int64_t footprint_join(struct record *record);
void footprint_leave(struct record *record, int64_t allowance_bytes);

/* Gives a thread that has just published its share of the pool, as far as other threads have left
 * it. */
int64_t footprint_renew_allowance(struct record *record, int64_t allowance_bytes);
