/* Chooses blocks by their bytes, and says how many blocks each chosen one stands for.
 *
 * Every byte has the same chance of being hit, whatever came before, so sums of weights are
 * unbiased for any pattern of sizes. The arithmetic is in integers: the program's floating-point
 * flags and traps are its own. No address or clock goes into the seed, so that runs repeat.
 */
#pragma once

#include "stats/record/site_rows.h"

enum { MAX_MEAN_BYTES = GIB };

/* One thread's. */
struct sampler {
    uint64_t random;
    int64_t mean_bytes;   /* of the distance now running */
    int64_t passed_bytes; /* all distances so far */
};

/* How far a block moves the thread towards its next sample. An empty one needs a chance too. */
static inline int64_t sampler_span(int64_t block_bytes)
{
    return larger(block_bytes, 1);
}

void sampler_seed(struct sampler *sampler, uint64_t seed);

/* A mean distance that leaves a heap with this peak some dozens of live samples, yet grows with the
 * thread's traffic so that a tight loop is not slowed. */
int64_t sampler_adapted_mean(const struct sampler *sampler, int64_t peak_bytes);

/* Draws the distance to the next sample, at least 1. The block whose span reaches it is sampled. */
int64_t sampler_draw(struct sampler *sampler, int64_t mean_bytes);

/* The weight of the block that ended the distance last drawn. */
struct amount sampler_weigh(struct sampler *sampler, int64_t block_bytes);
