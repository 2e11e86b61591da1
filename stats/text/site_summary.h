/* The functions that the summary names. */
#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/profile.h"
#include "stats/text/style.h"
#include "stats/text/units.h"

/* Writes those of the lists of functions that have been found. */
void site_summary_write(struct writer *out, const struct process *process);

/* The place of an unnamed holder: the caller that has `bytes` of its `whole`. */
const char *place_under(const char *caller, int64_t bytes, int64_t whole, bool estimated,
                        struct scratch *scratch);

/* Ends a line with its function and place. */
void write_holder(struct writer *out, const struct holder_row *holder);

/* Which figures of a list have an error beside them. Where all is sampled, one of 0 says something:
 * that the blocks were too large to be missed. */
enum error_column { ERRORS_NOWHERE, ERRORS_IF_ANY, ERRORS_ON_ESTIMATES };

static inline enum error_column error_column_for(bool only_sampled, bool has_error)
{
    return only_sampled ? ERRORS_ON_ESTIMATES : has_error ? ERRORS_IF_ANY : ERRORS_NOWHERE;
}

struct estimate {
    struct figure figure; /* the value, for people */
    int64_t value;
    int64_t error;
    int64_t whole; /* 0 shows no share */
    bool marked;   /* it is not exact */
    enum error_column column;
};

/* Starts a line of a list of sites: the figure, its error, and its share of the whole. */
void write_estimate(struct writer *out, const struct estimate *estimate);

const char *plus_or_minus(struct text_style style);
