/* The top holders at the peak, for the summary. */
#pragma once

#include "stats/profile/profile.h"
#include "stats/text/style.h"
#include "stats/text/units.h"

/* Writes nothing until the command has found the holders: the shim knows no names. */
void site_summary_write(struct writer *out, const struct process *process);

struct estimate {
    struct figure figure; /* the value, for people */
    int64_t value;
    int64_t error;
    int64_t whole; /* 0 shows no share */
    bool sampled;  /* its list has a column of errors */
};

/* Starts a line of a list of sites: the figure, its error, and its share of the whole. */
void write_estimate(struct writer *out, const struct estimate *estimate);

const char *plus_or_minus(struct text_style style);
