/* --at: from the words for a moment to the one that a profile has kept. */
#pragma once

#include "report/errors.h"
#include "stats/host/scratch.h"
#include "stats/profile/profile.h"

#define MOMENT_FORMS "peak, peak:N, end, a time such as 90s, phase:NAME or epoch:N"

struct moment_request {
    const char *text;
    enum moment_kind kind;
    int64_t number; /* of a peak or an epoch, or a time in ns */
    const char *phase;
};

/* The result points into `text`. */
bool moment_parse(const char *text, struct moment_request *request, GError **error);

/* Sets sites.chosen and the rows' at_moment_bytes in each process that has such a moment, and adds
 * a row for "other". Fails if none has. */
bool profile_choose_moment(struct profile *profile, const struct moment_request *request,
                           bool of_mapped, struct scratch *scratch, GError **error);

/* "peak 2, at 1.20 s" or the like, not escaped. Free it with g_free. */
char *moment_name(const struct moment_row *moment);

/* Sentences that say which moment was used, and how much of it has no holder. Likewise. */
char *chosen_moment_text(const struct profile *profile);
