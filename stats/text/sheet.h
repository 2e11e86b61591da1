/* The labelled lines of a summary: "Peak heap  48.2 MiB in 12,345 blocks". */
#pragma once

#include "stats/text/paragraph.h"
#include "stats/text/phrases.h"
#include "stats/text/style.h"

enum { LABEL_COLUMNS = 11, GRAPH_COLUMNS = SCREEN_COLUMNS - LABEL_COLUMNS };

struct sheet {
    struct writer *out;
    struct writer line; /* build a line here, users' text included, then call sheet_line */
    char line_text[1024];
};

void sheet_begin(struct sheet *sheet, struct writer *out);

/* Writes the line that was built, escaped and wrapped, and starts the next. */
void sheet_line(struct sheet *sheet, const char *label, enum ink ink);

/* Starts a summary with "heaptally: " and the line that was built. */
void sheet_heading(struct sheet *sheet);

/* Draws GRAPH_COLUMNS values under the line before. */
void sheet_graph(struct sheet *sheet, const int64_t *values, int64_t top);

/* Ends a summary with "heaptally report OPTIONS PATH", ready to be pasted. */
void write_next_command(struct writer *out, const char *options, const char *path);

/* Says so if the program ran on heaptally's allocator, whose RSS can be far from that of its own.
 */
void sheet_swapped_allocator(struct sheet *sheet, const struct process *process);

/* The line of a metric that the summary has no words of its own for. */
void sheet_metric(struct sheet *sheet, enum metric metric, int64_t value);
