#include "stats/sites/samples.h"

#include "stats/host/number_map.h"
#include "stats/host/pages.h"

enum { FIRST_BUCKET_BITS = 10 };

static struct stored_sample *sample_at(const struct samples *samples, uint32_t link)
{
    return table_row(samples->record, TABLE_SAMPLES, link - 1);
}

static uint32_t *bucket_of(const struct samples *samples, uintptr_t address)
{
    return &samples->buckets[hash_bits(address, samples->bucket_bits)];
}

static void push(const struct samples *samples, uint32_t *list, uint32_t link)
{
    sample_at(samples, link)->next = *list;
    *list = link;
}

/* Called when no row is vacant. Without memory the chains just get longer. */
static void grow_buckets(struct samples *samples)
{
    uint32_t rows = table_rows(samples->record, TABLE_SAMPLES);
    if (samples->buckets && rows >> samples->bucket_bits == 0)
        return;
    unsigned bits = samples->buckets ? samples->bucket_bits + 2 : FIRST_BUCKET_BITS;
    uint32_t *buckets = pages_map(sizeof *buckets << bits);
    if (!buckets)
        return;
    pages_unmap(samples->buckets, sizeof *buckets << samples->bucket_bits);
    samples->buckets = buckets;
    samples->bucket_bits = bits;
    for (uint32_t link = rows; link; link--)
        push(samples, bucket_of(samples, sample_at(samples, link)->address), link);
}

static uint32_t take_vacant(struct samples *samples)
{
    uint32_t link = samples->vacant;
    if (link) {
        samples->vacant = sample_at(samples, link)->next;
        return link;
    }
    grow_buckets(samples);
    if (samples->buckets)
        table_append_link(samples->record, TABLE_SAMPLES, &link);
    return link;
}

bool samples_put(struct samples *samples, uintptr_t address, const struct sample *sample)
{
    lock_take(&samples->record->lock);
    uint32_t link = take_vacant(samples);
    if (link) {
        *sample_at(samples, link) = (struct stored_sample){.sample = *sample, .address = address};
        push(samples, bucket_of(samples, address), link);
    }
    lock_release(&samples->record->lock);
    return link != 0;
}

static bool take(struct samples *samples, uintptr_t address, struct sample *sample)
{
    uint32_t *place = bucket_of(samples, address);
    while (*place && sample_at(samples, *place)->address != address)
        place = &sample_at(samples, *place)->next;
    uint32_t link = *place;
    if (!link)
        return false;
    struct stored_sample *stored = sample_at(samples, link);
    *sample = stored->sample;
    *place = stored->next;
    stored->address = 0;
    push(samples, &samples->vacant, link);
    return true;
}

bool samples_take(struct samples *samples, uintptr_t address, struct sample *sample)
{
    lock_take(&samples->record->lock);
    bool found = samples->buckets && take(samples, address, sample);
    lock_release(&samples->record->lock);
    return found;
}
