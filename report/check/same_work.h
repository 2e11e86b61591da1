/* Telling noise from runs that did different work, such as a second `make` with nothing to do.
 * Each function's error says what differed. */
#pragma once

#include "report/check/figures.h"

/* How much a whole run did. */
struct work {
    int64_t of[METRICS];
};

/* Whether run `number` had the programs, phases and tasks of the earlier ones. */
bool has_same_scopes(const struct figures *earlier, const struct figures *run, int number,
                     GError **error);

/* Fails if one run allocated twice what another did, or if the runs show a pattern that chance does
 * not make: the first apart from all the rest, or each above the one before. */
bool is_same_work(const struct work *runs, int count, GError **error);
