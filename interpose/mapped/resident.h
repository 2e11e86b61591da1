#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/profile.h"

/* For a dump: fills in how much of each mapped site is resident, if the kernel will tell. */
void mapped_measure_residency(struct process *process, struct scratch *scratch);
