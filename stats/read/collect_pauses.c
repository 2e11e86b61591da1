/* How long calls spent inside the allocator. */
#include "stats/count/pauses.h"
#include "stats/read/collection.h"

static int64_t bucket_max_ns(size_t bucket)
{
    if (bucket < QUARTERS)
        return (int64_t)bucket + 1;
    return (int64_t)(QUARTERS + bucket % QUARTERS + 1) << (bucket / QUARTERS - 1);
}

static int64_t percentile_ns(const struct stored_pauses *pauses, int64_t samples, int64_t percent)
{
    size_t bucket = 0;
    for (int64_t below = pauses->samples[0]; below * 100 < samples * percent;)
        below += pauses->samples[++bucket];
    return smaller(bucket_max_ns(bucket), pauses->worst_ns);
}

static bool fill_histogram(const struct stored_pauses *pauses, struct scratch *scratch,
                           struct pause_row *row)
{
    if (!LIST_RESERVE(row->histogram, scratch, PAUSE_BUCKETS / QUARTERS))
        return false;
    for (size_t first = 0; first < PAUSE_BUCKETS; first += QUARTERS) {
        struct duration_bucket doubling = {.max_ns = bucket_max_ns(first + QUARTERS - 1)};
        for (size_t bucket = first; bucket < first + QUARTERS; bucket++)
            doubling.samples += pauses->samples[bucket];
        if (doubling.samples > 0)
            row->histogram.rows[row->histogram.count++] = doubling;
        row->samples += doubling.samples;
    }
    return true;
}

bool collect_pauses(const struct collection *collection)
{
    const struct record *copy = collection->copy;
    struct scratch *scratch = collection->scratch;
    struct process *process = collection->process;
    if (!LIST_RESERVE(process->pauses, scratch, table_rows(copy, TABLE_PAUSES)))
        return false;
    for (uint32_t call = PAUSE_ALLOCATE; call <= PAUSE_FREE; call++) {
        for (uint32_t stored = call; stored < table_rows(copy, TABLE_PAUSES); stored += 2) {
            const struct stored_pauses *pauses = table_row(copy, TABLE_PAUSES, stored);
            struct pause_row row = {.call = (int)call,
                                    .max_bytes = pause_group_max_bytes[stored / 2],
                                    .worst_ns = pauses->worst_ns};
            if (!fill_histogram(pauses, scratch, &row))
                return false;
            if (row.samples == 0)
                continue;
            row.median_ns = percentile_ns(pauses, row.samples, 50);
            row.p99_ns = percentile_ns(pauses, row.samples, 99);
            /* One stall that happened to be timed must not stand for a thousand. */
            int64_t typical_ns =
                pauses->total_ns - (row.samples > 1 ? pauses->worst_ns - row.p99_ns : 0);
            row.estimated_total_ns = larger(typical_ns, 0) * CALLS_PER_TICK;
            process->pauses.rows[process->pauses.count++] = row;
        }
    }
    return true;
}
