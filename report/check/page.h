/* A check as an HTML page. */
#pragma once

#include "report/check/check.h"

/* For a check that reached a judgement: the diff of the baseline and the latest run or, without a
 * baseline, that run's own page. */
void check_write_page(struct writer *out, const struct check *check);
