/* Runs `heaptally check`, and reads its text. */
#pragma once

#include "tests/support/test.h"

#define ACTS PROGRAM("acts_out")
#define BASELINE "app.heap"

#define CHECK(...) RUN(HEAPTALLY, "check", __VA_ARGS__)
#define COMPARE(...) CHECK("--baseline", BASELINE, __VA_ARGS__)
#define RECORD(...) assert_status(COMPARE("--update", "--runs=2", __VA_ARGS__), 0)

/* A job's stderr with each run of blanks and newlines as one space, so that wrapping is
 * no matter. */
static inline char *prose_of(const struct job *job)
{
    g_autoptr(GRegex) blanks = g_regex_new("\\s+", G_REGEX_RAW, 0, NULL);
    return keep(g_regex_replace_literal(blanks, job->err, -1, 0, " ", 0, NULL));
}

#define assert_says(job, status, part) assert_contains(prose_of(assert_status(job, status)), part)
