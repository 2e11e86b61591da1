#pragma once

#include "report/check/check.h"

/* The verdict, above the page of the latest run. If nothing was judged it stands alone, so that no
 * earlier page remains. It may hide the arguments in that run's profile. */
void check_write_page(struct writer *out, const struct check *check);
