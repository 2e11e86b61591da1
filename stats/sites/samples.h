/* The live sampled blocks, by address. They are few, so they are kept in the record, where a reader
 * sees their ages. Any thread may call these, which take the record's lock. */
#pragma once

#include "stats/record/record.h"
#include "stats/record/site_rows.h"

/* Zeroed but for `record`, it is empty. */
struct samples {
    struct record *record;
    uint32_t *buckets; /* links */
    unsigned bucket_bits;
    uint32_t vacant; /* a link */
};

/* False without room. */
bool samples_put(struct samples *samples, uintptr_t address, const struct sample *sample);

/* Removes the block's sample. False if it has none. */
bool samples_take(struct samples *samples, uintptr_t address, struct sample *sample);
