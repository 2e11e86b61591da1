/* A program's own stages: where its call tree first forks into parts that run one after another. */
#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/profile.h"

/* Whether it has any but those that every process gets. */
bool has_own_phases(const struct process *process);

/* Fills in the stages of a process whose sites have names, unless it has phases of its own. */
void stages_find(struct process *process, struct scratch *scratch);
