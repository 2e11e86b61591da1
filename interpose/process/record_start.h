#pragma once

#include "interpose/platform/linkage.h"
#include "stats/record/record.h"

/* The phase that the process is in of itself: startup, main or exit. */
INTERNAL extern const char *automatic_phase;

/* Gives the process its record, at boot or in a forked child, and sets own_stage. Returns
 * the parent's record, if any, for the caller to destroy. */
struct record *process_start(void);
