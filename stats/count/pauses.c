#include "stats/count/pauses.h"

static size_t bucket_of(int64_t duration_ns)
{
    uint64_t below = (uint64_t)larger(duration_ns - 1, 0);
    if (below < QUARTERS)
        return below;
    int shift = 61 - __builtin_clzl(below);
    return (size_t)smaller((int64_t)(below >> shift) + (int64_t)QUARTERS * shift,
                           PAUSE_BUCKETS - 1);
}

void pause_note(struct record *record, enum pause_call call, size_t size, int64_t duration_ns)
{
    uint32_t group = 0;
    while (group + 1 < PAUSE_SIZE_GROUPS && (int64_t)size > pause_group_max_bytes[group])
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
