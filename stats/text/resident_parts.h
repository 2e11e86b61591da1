/* The parts of resident memory, in the words and order of every report. */
#pragma once

#include "stats/profile/profile.h"
#include "stats/text/writer.h"

struct resident_part {
    const char *sign; /* in the sum: "", "+" or "-" */
    const char *name;
    int64_t bytes;
    const char *as_cause; /* its name in a sentence */
};

enum { RESIDENT_PARTS = 12 };

void resident_parts_of(const struct process *process, struct resident_part parts[RESIDENT_PARTS]);

/* The sentence that names the largest part of resident memory beside the live heap. */
void write_residency_cause(struct writer *out, const struct process *process);

/* The allocator's free pages, or 0 if they are not known. */
int64_t returnable_bytes(const struct process *process);

/* Whether enough is pinned to be worth a line on the first screen. */
bool pinning_matters(const struct process *process);

/* How much is pinned, by whom if the command has found that, and how much is merely free. */
void write_pinning(struct writer *out, const struct process *process);
