#include "tests/support/seeds.h"

#include "tests/support/text.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static uint32_t first_seed;

/* Before the runner empties the environment. */
__attribute__((constructor)) static void choose_first_seed(void)
{
    const char *seed = getenv("SEED");
    first_seed = seed ? (uint32_t)strtoul(seed, NULL, 10) : g_random_int();
}

int seeded_rounds(int usual)
{
    const char *rounds = getenv("REPEAT");
    return rounds ? atoi(rounds) : usual;
}

uint32_t seed_round(int round, const char *suite)
{
    uint32_t seed = first_seed + (uint32_t)round;
    g_setenv("SEED", textf("%" PRIu32, seed), true);
    /* Said first, so that it is there however the round fails. */
    fprintf(stderr, "To repeat round %d: SEED=%" PRIu32 " scripts/test %s\n", round, seed, suite);
    return seed;
}
