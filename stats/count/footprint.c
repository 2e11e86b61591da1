#include "stats/count/footprint.h"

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
                                                threads_add(&footprint->blocks, change.blocks)}};
    int64_t kind_bytes = threads_add(&footprint->kind_bytes[kind], change.bytes);
    if (kind == SMALL)
        observation.small_bytes = kind_bytes;
    else
        threads_raise(&footprint->large_peak_bytes, kind_bytes);
    return observation;
}

void footprint_allow_for_drift(struct record *record, int64_t published_bytes)
{
    threads_raise(&record->header->footprint.reach_bytes,
                  published_bytes + footprint_slack_bytes(record));
}

int64_t footprint_join(struct record *record)
{
    if (record->exact_peak)
        return 0;
    if (threads_add(&record->header->footprint.threads, 1) > 1)
        footprint_allow_for_drift(record, footprint_level(record).bytes);
    record_notify_threads(record);
    return LEAST_STEP_BYTES;
}

void footprint_leave(struct record *record, int64_t step_bytes)
{
    if (step_bytes == 0)
        return;
    threads_add(&record->header->footprint.extra_step_bytes, LEAST_STEP_BYTES - step_bytes);
    threads_add(&record->header->footprint.threads, -1);
    record_notify_threads(record);
}

int64_t footprint_renew_step(struct record *record, int64_t step_bytes)
{
    if (step_bytes == 0)
        return 0;
    struct footprint *footprint = &record->header->footprint;
    int64_t pool = shared_read(&footprint->peak_bytes) / STEP_POOL_DIVISOR;
    int64_t share = pool / larger(shared_read(&footprint->threads), 1);
    int64_t held = step_bytes - LEAST_STEP_BYTES;
    /* Small gains are not worth a write to a shared line. */
    if (share >= held && share < held + held / 4 + LEAST_STEP_BYTES / 4)
        return step_bytes;
    int64_t taken = shared_read(&footprint->extra_step_bytes);
    int64_t change = smaller(share - held, pool - taken);
    if (change == 0 ||
        !__atomic_compare_exchange_n(&footprint->extra_step_bytes, &taken, taken + change, false,
                                     __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return step_bytes;
    return step_bytes + change;
}
