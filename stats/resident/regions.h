/* Naming the resident memory that has no call site: files, shared memory and static data. */
#pragma once

#include "stats/profile/profile.h"
#include "stats/resident/gauge.h"

/* heaptally's library, which lies at `library`, or a record. */
bool mapping_is_heaptallys(const struct mapping *mapping, struct range library);

/* Fills in the regions of a process whose mapped pieces have been gauged, and each mapping's
 * `named_bytes`. False without memory. */
bool regions_find(struct gauge *gauge, struct range library, struct process *process,
                  struct scratch *scratch);
