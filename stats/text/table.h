/* Tables of text, written row by row. */
#pragma once

#include "stats/text/style.h"

/* Figures are set to the right. A column of names is set to the left, and its text is cut to fit.
 * A list of columns ends with an empty one; two spaces part them, so widths + gaps stay within 80.
 */
struct column {
    const char *title;
    int width;
    bool names;
};

#define NAMES(title, width) ((struct column){title, width, true})
#define FIGURES(title, width) ((struct column){title, width, false})

struct table {
    struct writer *out;
    const struct column *columns;
};

/* Writes a blank line and the titles. */
struct table table_begin(struct writer *out, const struct column *columns);
#define TABLE_BEGIN(out, ...) table_begin(out, (const struct column[]){__VA_ARGS__, {0}})

/* Takes a cell for each column. Any of them may be users' text. */
void table_row(const struct table *table, const char *const *cells);

#define TABLE_ROW(table, ...) table_row(table, (const char *const[]){__VA_ARGS__})
