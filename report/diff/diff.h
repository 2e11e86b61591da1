/* What differs between two profiles. The one input of every form of `heaptally diff`. */
#pragma once

#include "report/diff/site_changes.h"
#include "stats/text/rss_kinds.h"

/* All that has one name, over the processes of each side. Figures are sums, but a true peak is the
 * largest process's. */
struct row_change {
    struct change of[METRICS]; /* first, for by_significant_change */
    const char *name;
    bool in_old;
    bool in_new;
    bool is_process; /* the totals or a program; other rows have only the COST_METRICS */
};

enum diff_table_name { DIFF_PROGRAMS, DIFF_PHASES, DIFF_ARENAS, DIFF_TAGS, DIFF_TABLES };

struct diff_table {
    const char *key;     /* in JSON */
    const char *title;   /* of its names */
    bool own_peak;       /* METRIC_PEAK is the row's peak_bytes, and not its at_peak_bytes */
    GPtrArray *rows;     /* row_changes, largest change first; also those that did not change */
    GHashTable *by_name; /* while they are collected */
};

typedef struct diff {
    const struct profile *old;
    const struct profile *new;
    const struct site_options *options;
    enum metric metric; /* what orders the rows and sites */
    struct row_change totals;
    struct change rss_kinds[RSS_KINDS]; /* of the process with the most own RSS on each side */
    struct diff_table tables[DIFF_TABLES];
    struct blame *old_blame;
    struct blame *new_blame;
    struct site_changes sites; /* `significant` is NULL unless both sides took stacks */
    /* The same for the sites of mapped memory, with no totals or tables. NULL if there are none to
     * compare, or `sites` already is that. */
    struct diff *mapped;
    struct site_options mapped_options;
} Diff;

/* The profiles should be resolved. The result points into all three arguments. */
struct diff *diff_new(const struct profile *old, const struct profile *new,
                      const struct site_options *options);
void diff_free(struct diff *diff);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)

/* Whether every process of both sides has that figure. An older profile may not. */
bool diff_has_metric(const struct diff *diff, enum metric metric);

/* Whether mapped memory changed more than the heap. */
bool diff_mapped_leads(const struct diff *diff);

/* Whether it came, went, or changed by more than noise. */
bool row_changed(const struct row_change *row);

/* How many of the significant changes the options ask for. */
guint diff_sites_listed(const struct diff *diff);

/* The forms of a diff. NAME is in diff_NAME.c. */
typedef void diff_format(struct writer *out, const struct diff *diff);

diff_format diff_write_text;
diff_format diff_write_json;
diff_format diff_write_html;

/* One change as an object of the JSON, which the page has too. */
struct json_writer;
void diff_emit_change(struct json_writer *json, const char *key, const struct change *change);
