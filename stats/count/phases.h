/* A thread's phases, under the rules of scopes.h. */
#pragma once

#include "stats/count/arena.h"

void scope_begin_phase(struct arena *arena, const char *name);
void scope_end_phase(struct arena *arena);

/* Moves the process on to its next automatic phase: see phase_switch. */
void scope_switch_phase(struct arena *arena, const char *name, bool on_top);
