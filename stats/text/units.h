/* Figures for people. Each function returns its text by value, which lasts to the end of the
 * statement: write_format(out, "%s of heap", as_bytes(n).text).
 */
#pragma once

#include "stats/basics.h"
#include "stats/wide.h"

struct figure {
    char text[32];
};

struct figure as_bytes(int64_t bytes);         /* 512 B, 1.50 KiB, 23.4 MiB, 118 GiB */
struct figure as_bytes_or_dash(int64_t bytes); /* for a 0 that means none, or not read */
struct figure as_bytes_change(int64_t bytes);  /* +1.50 KiB, -512 B, 0 B */
struct figure as_digits(int64_t number);       /* 1234567 */
struct figure as_count(int64_t count);         /* 1,234,567 */
struct figure as_short_count(int64_t count);   /* the same, but 12.3 G from a thousand million */
struct figure as_rough_count(int64_t count);   /* in six columns: 99,999, then 100 k, 1.23 M */
struct figure as_duration(int64_t ns);         /* 45 ns, 1.20 ms, 3.45 s, 12m 05s, 3h 20m */
struct figure as_rate(int64_t bytes_per_hour); /* 1.50 KiB/s, 2.00 KiB/min, 23.4 KiB/h */
struct figure as_share(int64_t part, int64_t whole); /* 42%, <1%, >99%; "" when there is no whole */

/* "" for one, and otherwise "s". */
const char *plural(int64_t count);
