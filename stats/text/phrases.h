/* The words that every report uses for a process and its figures. Users' text is escaped. */
#pragma once

#include "stats/profile/metrics.h"
#include "stats/text/units.h"
#include "stats/text/writer.h"

/* Where a name within a sentence is cut. */
enum { NAME_COLUMNS = 24 };

/* "sort (pid 1234)" */
void write_process_name(struct writer *out, const struct process *process);

/* "exited with status 1", "was killed by SIGSEGV" */
void write_ending(struct writer *out, const struct process *process);

/* "300 smaller profiles, past --keep-profiles, count only in the sums; 2 killed" */
void write_merged(struct writer *out, const struct merged *merged);

/* "1.50 KiB in 3 blocks" */
void write_holding(struct writer *out, int64_t bytes, int64_t blocks);

/* "12 allocations, 10 frees, 1 failed" */
void write_calls(struct writer *out, const struct totals *totals);

/* What to call the moment of a profile: "At exit", "Now". */
const char *moment_title(const struct process *process);

/* As bytes or as a count, whichever the metric is. */
struct figure as_metric(enum metric metric, int64_t value);
