#pragma once

#include "stats/record/record.h"

/* Gives the process its record, at boot or in a forked child, and sets this_process.stage. Returns
 * the parent's record, if any, for the caller to destroy. */
struct record *process_start(void);
