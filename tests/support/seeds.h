/* For tests that run in rounds, each with a seed of its own. */
#pragma once

#include <stdint.h>

/* $REPEAT, or else `usual`. For TEST_TIMES. */
int seeded_rounds(int usual);

/* Returns the round's seed, having put it in $SEED for the test's programs and said how to repeat
 * it. The first round's is the user's $SEED, or else random. */
uint32_t seed_round(int round, const char *suite);
