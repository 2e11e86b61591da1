/* A meter counts calls and their bytes in one word, so that one addition does both. Its bytes must
 * be carried over into a tally long before they reach 2 GiB, since a balance is taken in 32 bits.
 */
#pragma once

#include "stats/record/layout.h"

struct meters {
    int64_t allocated;
    int64_t freed;
};

#define METER_CALL (INT64_C(1) << 32)

static inline int64_t meter_after(int64_t meter, size_t size)
{
    return meter + (int64_t)size + METER_CALL;
}

static inline int64_t meter_calls(int64_t meter)
{
    return meter >> 32;
}

static inline int64_t meter_bytes(int64_t meter)
{
    return (uint32_t)meter;
}

/* Bytes allocated less bytes freed. */
static inline int64_t meters_balance(struct meters meters)
{
    return (int32_t)(uint32_t)(meters.allocated - meters.freed);
}

static inline struct tally meters_tally(struct meters meters)
{
    return (struct tally){meter_calls(meters.allocated), meter_bytes(meters.allocated),
                          meter_calls(meters.freed), meter_bytes(meters.freed)};
}
