/* How each site's blocks divide among the whole stacks that lead to it, as far as samples show.
 * Any thread may call these, which take the record's lock.
 *
 * For the figures at the peak to be right, add a block before the footprint rises by it, and its
 * free after any high that it ends has been noted.
 */
#pragma once

#include "stats/sites/samples.h"

/* Zeroed but for samples.record, it is empty. */
struct shares {
    struct samples samples;
    struct number_map rows; /* each plus one */
};

struct sampled_block {
    uintptr_t address;
    int64_t size;
    uint32_t site_stack;
    uint32_t stack;
    uint32_t phase;
};

/* Fills in sample->share, and keeps the sample until its block is freed. False without room. */
bool shares_add(struct shares *shares, const struct sampled_block *block, struct sample *sample);

struct death {
    int64_t size;
    bool is_short_lived;
    bool is_temporary;
};

/* For a sample that has been taken from shares->samples. */
void shares_add_free(struct shares *shares, const struct sample *sample, struct death death);
