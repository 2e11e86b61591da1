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

enum { RESIDENT_PARTS = 10 };

void resident_parts_of(const struct residency *residency,
                       struct resident_part parts[RESIDENT_PARTS]);

/* The sentence that names the largest part of resident memory beside the live heap. */
void write_residency_cause(struct writer *out, const struct residency *residency);
