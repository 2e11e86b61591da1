/* The parts of resident memory, in the words and order of every report. */
#pragma once

#include "stats/profile/profile.h"
#include "stats/text/writer.h"

struct resident_part {
    const char *sign; /* in the sum: "", "+" or "-" */
    const char *name;
    const char *as_cause; /* its name in a sentence */
    int64_t bytes;
};

enum resident_part_id {
    PART_LIVE,
    PART_ROUNDING,
    PART_UNTOUCHED,
    PART_PINNED,
    PART_RETURNABLE,
    PART_FREE,
    PART_METADATA,
    PART_FREE_OR_TABLES,
    PART_HEAPTALLY,
    PART_STACKS,
    PART_MAPPED,
    PART_SHARED,
    PART_FILES,
    PART_STATIC,
    PART_OTHER,
    PART_UNSPLIT,
    RESIDENT_PARTS
};

enum resident_part_id part_of_region(const struct region_row *region);

/* Any small program has a few MiB of code and stacks resident. */
#define NOTABLE_GAP_BYTES (32 * MIB)

/* Whether enough is known to be resident beside the live heap for a line on the first screen. */
bool gap_matters(const struct process *process);

void resident_parts_of(const struct process *process, struct resident_part parts[RESIDENT_PARTS]);

/* The sentence that names the largest part of resident memory beside the live heap. */
void write_residency_cause(struct writer *out, const struct process *process);

/* The allocator's free pages, or 0 if they are not known. */
int64_t returnable_bytes(const struct process *process);

/* Whether enough is pinned to be worth a line on the first screen. */
bool pinning_matters(const struct process *process);

/* How much is pinned, by whom if the command has found that, and how much is merely free. */
void write_pinning(struct writer *out, const struct process *process);
