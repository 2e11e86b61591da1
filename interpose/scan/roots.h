/* Where the program can keep a pointer outside the heap. */
#pragma once

#include "interpose/platform/cpu.h"
#include "interpose/scan/graph.h"
#include "interpose/scan/stop.h"
#include "stats/profile/profile.h"
#include "stats/settings/lsan_options.h"

/* Marks every block that a root leads to as REACHABLE, and fills in leaks->roots. `exit` is the
 * calling thread's. False without memory. */
bool roots_search(struct graph *graph, const struct stop *stop, const struct kept_registers *exit,
                  const struct lsan_options *options, struct leaks *leaks, struct scratch *scratch);

/* Instead of that: marks every block but those that an earlier scan has noted as lost. */
bool roots_spare_unnoted(struct graph *graph, struct leaks *leaks, struct scratch *scratch);
