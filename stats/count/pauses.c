#include "stats/count/pauses.h"

#include "stats/count/arena.h"

static const int64_t group_max_bytes[PAUSE_SIZE_GROUPS] = {128, SMALL_MAX_BYTES, 128 * KIB,
                                                           ANY_SIZE_BYTES};

/* Buckets are a quarter of a doubling wide, so a percentile is within 25%. */
enum { QUARTERS = 4 };

static size_t bucket_of(int64_t duration_ns)
{
    uint64_t below = (uint64_t)larger(duration_ns - 1, 0);
    if (below < QUARTERS)
        return below;
    int shift = 61 - __builtin_clzl(below);
    return (size_t)smaller((int64_t)(below >> shift) + (int64_t)QUARTERS * shift,
                           PAUSE_BUCKETS - 1);
}

static int64_t bucket_max_ns(size_t bucket)
{
    if (bucket < QUARTERS)
        return (int64_t)bucket + 1;
    return (int64_t)(QUARTERS + bucket % QUARTERS + 1) << (bucket / QUARTERS - 1);
}

void pause_note(struct record *record, enum pause_call call, size_t size, int64_t duration_ns)
{
    uint32_t group = 0;
    while (group + 1 < PAUSE_SIZE_GROUPS && (int64_t)size > group_max_bytes[group])
        group++;
    uint32_t row = 2 * group + call;
    if (row >= table_rows(record, TABLE_PAUSES)) {
        record_lock(record);
        while (row >= table_rows(record, TABLE_PAUSES) &&
               table_append(record, TABLE_PAUSES) != NO_ROW)
            continue;
        record_unlock(record);
        if (row >= table_rows(record, TABLE_PAUSES))
            return;
    }
    struct stored_pauses *pauses = table_row(record, TABLE_PAUSES, row);
    shared_add(&pauses->samples[bucket_of(duration_ns)], 1);
    shared_add(&pauses->total_ns, duration_ns);
    threads_raise(&pauses->worst_ns, duration_ns);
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

bool pauses_collect(const struct record *copy, struct scratch *scratch, struct process *process)
{
    if (!LIST_RESERVE(process->pauses, scratch, table_rows(copy, TABLE_PAUSES)))
        return false;
    for (uint32_t call = PAUSE_ALLOCATE; call <= PAUSE_FREE; call++) {
        for (uint32_t stored = call; stored < table_rows(copy, TABLE_PAUSES); stored += 2) {
            const struct stored_pauses *pauses = table_row(copy, TABLE_PAUSES, stored);
            struct pause_row row = {.call = (int)call,
                                    .max_bytes = group_max_bytes[stored / 2],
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
