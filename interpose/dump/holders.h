#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/profile.h"

/* Finds the functions that the summary names, from symbol tables alone. It leaves them out if there
 * is no memory for that. Call it after the profile is saved, one dump at a time. */
void holders_find_by_symbols(struct process *process, struct scratch *scratch);
