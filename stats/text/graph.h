/* Small pictures made of characters. */
#pragma once

#include "stats/profile/profile.h"
#include "stats/text/style.h"

/* Which of `count` equal steps holds the part, from 0 to count - 1. */
size_t step_of(int64_t part, int64_t whole, size_t count);

/* Writes one character for each value, the tallest for `top`. */
void write_sparkline(struct writer *out, const int64_t *values, size_t count, int64_t top);

/* Cuts the process's life into `count` equal times, and gives the highest footprint of each. */
void footprint_columns(const struct process *process, int64_t *values, size_t count);

/* The same for what it mapped itself. */
void mapped_columns(const struct process *process, int64_t *values, size_t count);

enum { MAX_BAR_COLUMNS = 40 };

struct bar {
    char text[3 * MAX_BAR_COLUMNS + 1];
};

/* A bar that fills `columns` when the part is the whole. Returned by value, as in units.h. */
struct bar as_bar(struct text_style style, int64_t part, int64_t whole, int columns);
