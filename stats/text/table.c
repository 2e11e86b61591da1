#include "stats/text/table.h"

#include "stats/text/paragraph.h"

enum { GAP_COLUMNS = 2 };

/* Spaces are owed until text follows them, so that no line ends with any. */
static void write_cell(struct writer *out, const struct column *column, const char *text, int *owed)
{
    if (!text || !*text) {
        *owed += column->width;
    } else if (column->names) {
        write_format(out, "%*s", *owed, "");
        *owed = column->width - write_clipped(out, text, column->width);
    } else {
        write_format(out, "%*s", (int)larger(*owed + column->width - text_columns(text), *owed > 0),
                     "");
        write_escaped(out, text);
        *owed = 0;
    }
    *owed += GAP_COLUMNS;
}

struct table table_begin(struct writer *out, const struct column *columns)
{
    int owed = 0;
    write_text(out, "\n");
    write_ink(out, INK_STRONG);
    for (const struct column *column = columns; column->title; column++)
        write_cell(out, column, column->title, &owed);
    write_ink(out, INK_PLAIN);
    write_text(out, "\n");
    return (struct table){out, columns};
}

void table_row(const struct table *table, const char *const *cells)
{
    int owed = 0;
    for (const struct column *column = table->columns; column->title; column++)
        write_cell(table->out, column, *cells++, &owed);
    write_text(table->out, "\n");
}
