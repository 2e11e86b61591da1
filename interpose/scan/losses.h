/* What became of the blocks that no root leads to. */
#pragma once

#include "interpose/scan/graph.h"
#include "stats/profile/profile.h"

/* Tells directly from indirectly lost blocks, adds up process->leaks, and credits the lost ones to
 * their sites. False without memory. */
bool losses_credit(struct graph *graph, struct process *process, struct scratch *scratch);
