#include "stats/count/footprint.h"

enum { MARKS_IN_RISE_AMONG_FREES = 1024, MARKS_IN_RISE_OF_THREADS = 128 };

int64_t footprint_error_bytes(const struct record *record)
{
    const struct footprint *footprint = &record->header->footprint;
    int64_t unseen = shared_read(&footprint->reach_bytes) - shared_read(&footprint->peak_bytes);
    return larger(larger(shared_read(&footprint->peak_error_bytes), unseen), 0);
}

struct observation footprint_publish(struct record *record, enum size_kind kind,
                                     struct level change)
{
    struct footprint *footprint = &record->header->footprint;
    struct observation observation = {.level = {threads_add(&footprint->bytes, change.bytes),
                                                threads_add(&footprint->blocks, change.blocks)},
                                      .is_after_fall = change.bytes < 0};
    int64_t kind_bytes = threads_add(&footprint->kind_bytes[kind], change.bytes);
    if (kind == SMALL)
        observation.small_bytes = kind_bytes;
    else
        threads_raise(&footprint->large_peak_bytes, kind_bytes);
    return observation;
}

__attribute__((noinline)) bool footprint_mark_lesser_high(struct record *record, int64_t bytes,
                                                          int64_t time_ns, bool is_before_free)
{
    struct marks *marks = &record->header->marks;
    int64_t number = shared_read(&record->header->peak_number);
    if (!peak_is_set_aside(record)) {
        shared_write(&marks->bar_bytes, shared_read(&record->header->footprint.peak_bytes));
        return false;
    }
    /* A thread can lose the processor after it has seen a level, and others take the heap down. */
    if (footprint_level(record).bytes + footprint_slack_bytes(record) < bytes)
        return false;
    /* A new peak that another thread has just marked must stay the latest mark. */
    if (__libc_single_threaded)
        record->header->peak_number++;
    else if (!__atomic_compare_exchange_n(&record->header->peak_number, &number, number + 1, false,
                                          __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return false;
    /* A mark sends every other thread the long way once, and a lone one would make one at each
     * free. */
    int64_t rise = larger(bytes - shared_read(&marks->low_bytes), 0);
    int64_t step = shared_read(&record->header->footprint.threads) > 1
                       ? rise / MARKS_IN_RISE_OF_THREADS
                   : is_before_free ? rise / MARKS_IN_RISE_AMONG_FREES
                                    : 0;
    shared_write(&marks->bar_bytes, bytes + step);
    shared_write(&marks->lesser_bytes, bytes);
    shared_write(&marks->lesser_time_ns, time_ns);
    return true;
}

void footprint_note_reach(struct record *record, int64_t published_bytes)
{
    threads_raise(&record->header->footprint.reach_bytes,
                  published_bytes + footprint_slack_bytes(record));
}

int64_t footprint_join(struct record *record)
{
    if (shared_read(&record->exact_peak))
        return 0;
    if (threads_add(&record->header->footprint.threads, 1) > 1)
        footprint_note_reach(record, footprint_level(record).bytes);
    record_notify_threads(record);
    return LEAST_ALLOWANCE_BYTES;
}

void footprint_leave(struct record *record, int64_t allowance_bytes)
{
    if (allowance_bytes == 0)
        return;
    threads_add(&record->header->footprint.extra_allowance_bytes,
                LEAST_ALLOWANCE_BYTES - allowance_bytes);
    threads_add(&record->header->footprint.threads, -1);
    record_notify_threads(record);
}

int64_t footprint_renew_allowance(struct record *record, int64_t allowance_bytes)
{
    if (allowance_bytes == 0)
        return 0;
    struct footprint *footprint = &record->header->footprint;
    int64_t pool = shared_read(&footprint->peak_bytes) / ALLOWANCE_POOL_DIVISOR;
    int64_t share = pool / larger(shared_read(&footprint->threads), 1);
    int64_t held = allowance_bytes - LEAST_ALLOWANCE_BYTES;
    /* Small gains are not worth a write to a shared line. */
    if (share >= held && share < held + held / 4 + LEAST_ALLOWANCE_BYTES / 4)
        return allowance_bytes;
    int64_t taken = shared_read(&footprint->extra_allowance_bytes);
    int64_t change = smaller(share - held, pool - taken);
    if (change == 0 ||
        !__atomic_compare_exchange_n(&footprint->extra_allowance_bytes, &taken, taken + change,
                                     false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return allowance_bytes;
    return allowance_bytes + change;
}
