/* A table whose rows outlast a reading, and so know their growth, their rates and their trend.
 *
 * Each reading is a grid_begin, a grid_put for every row, and a grid_end.
 */
#pragma once

#include "stats/cost.h"
#include "stats/text/units.h"

#include <glib.h>

enum measure {
    MEASURE_LIVE,
    MEASURE_GROWTH,
    MEASURE_PEAK,
    MEASURE_BLOCKS,
    MEASURE_ALLOCATIONS,
    MEASURE_ALLOCATED,
    MEASURE_ALLOCATION_RATE,
    MEASURE_BYTE_RATE,
    MEASURE_RSS,
    MEASURE_MAPPED,
    MEASURE_RISING, /* steady growth, in bytes per hour */
    MEASURE_MOMENT,
    MEASURE_PINNED,
    MEASURE_COUNT
};

enum { TREND_POINTS = 8, BY_NAME = -1 };

/* A list of these ends with an empty one. A narrow screen drops the last ones. */
struct grid_column {
    const char *title;
    enum measure measure;
};

struct grid_row {
    uint64_t key;
    char *name;
    char *note;   /* follows the name if there is room; or NULL */
    char *detail; /* shown while the row is chosen; or NULL */
    bool dormant; /* drawn faintly, after the others; its note says why */
    int64_t values[MEASURE_COUNT];
    bool estimated[MEASURE_COUNT];
    int64_t trend[TREND_POINTS]; /* live bytes, the newest last */
    int64_t base_bytes;          /* growth counts from this */
    bool seen;                   /* it was put in this reading */
};

struct grid {
    const char *name_title;
    const struct grid_column *columns;
    GPtrArray *rows; /* in order */
    GHashTable *by_key;
    int sort; /* a column, or BY_NAME */
    bool reversed;
    int chosen; /* the index of a row */
    bool moved; /* the user chose it, so the choice follows the row when the order changes */
    int first;  /* the row at the top of the screen */
    int shown;  /* how many were on the screen */
    int64_t readings;
    int64_t time_ns;
    int64_t interval_ns;
    int64_t base_ns; /* growth counts from then */
};

void grid_create(struct grid *grid, const char *name_title, const struct grid_column *columns);
void grid_destroy(struct grid *grid);

/* Forgets all rows, as for a new process. */
void grid_clear(struct grid *grid);

void grid_begin(struct grid *grid, int64_t time_ns);

/* Returns the row, with no note or detail; it owns any that it is then given. */
struct grid_row *grid_put(struct grid *grid, uint64_t key, const char *name, struct cost cost);

/* Drops the rows that were not put, and sorts. */
void grid_end(struct grid *grid);

/* Counts growth from the latest reading. */
void grid_restart_growth(struct grid *grid);

void grid_sort_by(struct grid *grid, int column, bool reversed);

/* Moves the choice, as far as there are rows. */
void grid_move(struct grid *grid, int rows);

/* NULL in an empty grid. */
const struct grid_row *grid_chosen(const struct grid *grid);
