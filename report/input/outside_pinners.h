/* Finding the pinners of a running process, by reading its table of stamps. */
#pragma once

#include "stats/read/collect.h"
#include "stats/resident/gauge.h"

/* Fills in the pinning of a process whose call sites have been read, if the gauge can peek. */
void outside_find_pinners(struct gauge *gauge, struct recovered *found, int64_t heap_bytes);
