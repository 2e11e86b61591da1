/* Where the program can keep a pointer outside the heap. */
#pragma once

#include "interpose/leaks/graph.h"
#include "interpose/leaks/leaks.h"
#include "interpose/leaks/pause.h"

#pragma GCC visibility push(hidden)

/* Marks every block that a root leads to as REACHABLE, and fills in leaks->roots. `exit` is the
 * calling thread's. False without memory. */
bool roots_search(struct graph *graph, const struct pause *pause, const struct exit_point *exit,
                  struct leaks *leaks, struct scratch *scratch);

#pragma GCC visibility pop
