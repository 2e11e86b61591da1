/* The labelled lines of a summary: "Peak heap  48.2 MiB in 12,345 blocks". */
#pragma once

#include "report/output/paragraph.h"
#include "report/output/style.h"
#include "stats/profile.h"

enum { LABEL_COLUMNS = 11, GRAPH_COLUMNS = SCREEN_COLUMNS - LABEL_COLUMNS, NAME_COLUMNS = 24 };

struct sheet {
    struct writer *out;
    struct text_style style;
    struct writer line; /* build a line here, users' text included, then call sheet_line */
    char line_text[1024];
};

void sheet_begin(struct sheet *sheet, struct writer *out, struct text_style style);

/* Writes the line that was built, escaped and wrapped, and starts the next. */
void sheet_line(struct sheet *sheet, const char *label, enum ink ink);

/* Starts a summary with "heaptally: " and the line that was built. */
void sheet_heading(struct sheet *sheet);

/* Draws GRAPH_COLUMNS values under the line before. */
void sheet_graph(struct sheet *sheet, const int64_t *values, int64_t top);

/* Ends a summary with "heaptally report OPTIONS PATH", ready to be pasted. */
void sheet_next(struct sheet *sheet, const char *options, const char *path);

/* "sort (pid 1234)" */
void write_process_name(struct writer *out, const struct process *process);

/* "exited with status 1", "was killed by SIGSEGV" */
void write_ending(struct writer *out, const struct process *process);

/* "1.50 KiB in 3 blocks" */
void write_holding(struct writer *out, int64_t bytes, int64_t blocks);

/* "12 allocations, 10 frees, 1 failed" */
void write_calls(struct writer *out, const struct totals *totals);

/* What to call the moment of a profile: "At exit", "Now". */
const char *moment_title(const struct process *process);
