/* The forms of a diff. NAME is in diff_NAME.c. */
#pragma once

#include "report/diff/diff.h"
#include "stats/text/style.h"

typedef void diff_format(struct writer *out, const struct diff *diff);

diff_format diff_write_text;
diff_format diff_write_json;
diff_format diff_write_html;
