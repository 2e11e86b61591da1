/* The stages that the command has found, for the summary. */
#pragma once

#include "stats/profile/profile.h"
#include "stats/text/writer.h"

/* Writes nothing if there are none. */
void write_stage_table(struct writer *out, const struct process *process);
