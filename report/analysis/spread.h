/* How the members of a fleet differ: in the totals, the phases and the top call sites. */
#pragma once

#include "report/analysis/site_options.h"

struct spread_row {
    const char *name;
    enum metric metric;
    int64_t least;
    int64_t median;
    int64_t most;
    const char *most_in; /* a member, or words that say that none has more */
};

struct spread_table {
    const char *title; /* of the names */
    GArray *rows;      /* spread_rows; a table with none is not shown */
};

enum { SPREAD_OF_TOTALS, SPREAD_OF_PHASES, SPREAD_OF_SITES, SPREAD_TABLES };

typedef struct spread {
    const char *title;
    struct spread_table tables[SPREAD_TABLES];
    GStringChunk *texts;
} Spread;

struct spread *spread_new(const struct profile *profile, const struct site_options *options);
void spread_free(struct spread *spread);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spread, spread_free)
