/* The holders of all of one process's moments, blamed at once. */
#pragma once

#include "report/analysis/ranking.h"

/* Finds the row that has the stack and phase of a holding in one of the sites' moments. */
GHashTable *rows_by_holder_new(const struct call_sites *sites);
const struct site_row *row_of_holding(GHashTable *rows, const struct holding *holding);

typedef struct moment_sites {
    struct process process; /* a copy, whose rows are those of each moment in turn */
    GArray *rows;
    size_t *first_rows; /* by moment */
    struct blame *blame;
} MomentSites;

struct moment_sites *moment_sites_new(const struct process *process,
                                      const struct site_options *options);
void moment_sites_free(struct moment_sites *sites);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(MomentSites, moment_sites_free)

/* A view of the blame with the sites of one of the process's moments, "other" among them. */
struct blame moment_blame(const struct moment_sites *sites, const struct moment_row *moment);

/* Those as site_groups by function, the largest first. */
GPtrArray *moment_functions_new(const struct moment_sites *sites, const struct moment_row *moment);
