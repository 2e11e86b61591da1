#include "stats/sites/lifetimes.h"

void lifetimes_add_live(struct process *process, const struct sample *sample)
{
    size_t index = lifetime_bucket_of(figure(process->duration_ns) - figure(sample->born_ns));
    struct lifetime_bucket *bucket = &process->lifetimes.rows[index];
    figure_add(&bucket->live_blocks, sample->weight.blocks);
    figure_add(&bucket->live_bytes, sample->weight.bytes);
    process->lifetimes.count =
        (size_t)larger((int64_t)process->lifetimes.count, (int64_t)index + 1);
}

bool lifetimes_collect(const struct record *copy, struct scratch *scratch, struct process *process)
{
    if (!LIST_RESERVE(process->lifetimes, scratch, LIFETIME_BUCKETS))
        return false;
    for (size_t i = 0; i < LIFETIME_BUCKETS; i++) {
        struct lifetime_bucket *bucket = &process->lifetimes.rows[i];
        bucket->max_ns = i ? 10 * bucket[-1].max_ns : FIRST_LIFETIME_NS;
        for (uint32_t lane = 0; lane < table_rows(copy, TABLE_LIFETIMES); lane++) {
            const struct stored_lifetime *stored = table_row(copy, TABLE_LIFETIMES, lane);
            figure_add(&bucket->freed_blocks, stored->freed[i].blocks);
            figure_add(&bucket->freed_bytes, stored->freed[i].bytes);
        }
        if (bucket->freed_blocks)
            process->lifetimes.count = i + 1;
    }
    for (uint32_t row = 0; row < table_rows(copy, TABLE_SAMPLES); row++) {
        const struct stored_sample *stored = table_row(copy, TABLE_SAMPLES, row);
        if (stored->address)
            lifetimes_add_live(process, &stored->sample);
    }
    return true;
}
