/* The tables that top shows of one process. */
#pragma once

#include "report/top/grid.h"
#include "stats/profile/metrics.h"

enum tab_id {
    TAB_PHASES,
    TAB_ARENAS,
    TAB_TAGS,
    TAB_SITES,
    TAB_EPOCHS,
    TAB_TASKS,
    TAB_MAPPED,
    TAB_COUNT
};

struct tab {
    const char *title;
    const char *name_title;
    const struct grid_column *columns;
    void (*fill)(struct grid *grid, const struct process *process); /* calls grid_put */
    const char *when_empty;
    bool needs_sites; /* the costly part of a record, which is read only while it is shown */
};

extern const struct tab tabs[TAB_COUNT];

/* One column of the sites shows METRIC_PEAK, METRIC_MOMENT or METRIC_PINNED. This chooses which,
 * and sorts by it. */
void sites_turn_to(struct grid *sites, enum metric metric);
