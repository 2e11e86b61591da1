#pragma once

#include "report/formats/format.h"

#include <glib.h>

/* What a check found. */
struct html_verdict {
    char *const *sentences; /* for the top of the page; ends with NULL */
    GHashTable *grown;      /* a set of frames' names, which the flame graph shows in red */
};

/* The page of a resolved profile. It shows each command as it is, so call profile_hide_arguments
 * first. `verdict` may be NULL. */
void html_write(struct writer *out, const struct profile *profile,
                const struct site_options *options, const struct html_verdict *verdict);
