/* The tables of a tree report. */
#pragma once

#include "stats/profile/profile.h"
#include "stats/text/style.h"

/* Past `most_rows` the smallest programs fold into one row. */
void write_program_table(struct writer *out, const struct profile *profile, size_t most_rows);

/* Lists each process that is among the first `top` by peak heap or by RSS, with both its ranks. */
void write_process_table(struct writer *out, const struct profile *profile, size_t top);
