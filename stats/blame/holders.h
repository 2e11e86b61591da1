/* The functions that a summary names. Each call fills in its part of the process's sites. */
#pragma once

#include "stats/blame/tally.h"

/* The top holders at the peak, and those that keep rising. */
void find_heap_holders(struct tally *tally, struct call_sites *sites);

void find_mapped_holders(struct tally *tally, struct call_sites *sites);
void find_first_pinner(struct tally *tally, struct call_sites *sites);
