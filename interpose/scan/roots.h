/* Where the program can keep a pointer outside the heap. */
#pragma once

#include "interpose/platform/cpu.h"
#include "interpose/scan/graph.h"
#include "interpose/scan/stop.h"
#include "stats/profile/profile.h"

/* Marks every block that a root leads to as REACHABLE, and fills in leaks->roots. `exit` is the
 * calling thread's. False without memory. */
bool roots_search(struct graph *graph, const struct stop *stop, const struct kept_registers *exit,
                  struct leaks *leaks, struct scratch *scratch);
