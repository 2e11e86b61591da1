/* The tables of phases, arenas and tags, which share their columns. Rows with nothing in them are
 * left out. Past `most_rows` the lightest fold into one, so that a table still adds up.
 */
#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/profile.h"
#include "stats/text/writer.h"

void write_phase_table(struct writer *out, const struct process *process, size_t most_rows,
                       struct scratch *scratch);
void write_arena_table(struct writer *out, const struct process *process, size_t most_rows,
                       struct scratch *scratch);
void write_tag_table(struct writer *out, const struct process *process, size_t most_rows,
                     struct scratch *scratch);
