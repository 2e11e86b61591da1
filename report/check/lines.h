/* What budgets and baselines share: lines as people save them, headings that name a scope, and
 * metrics. */
#pragma once

#include "report/check/figures.h"

#define MAX_CHECK_FILE_BYTES (4 * MIB)

/* text_lines, without comments. Also refuses what is not UTF-8, and the marks of a merge conflict.
 */
GStrv lines_split(const char *text, size_t length, GError **error);

/* The place of the first # or ; that is not part of a name, or else the line's length. */
size_t line_comment_start(const char *line);

/* Puts "line N: " before the error, and returns false. */
#define at_line(error, line) fail_within(error, "line %d: ", line)

/* Reads `[command]`, `[phase parse]` or `[phase "parse"]`. The caller frees the name. */
bool heading_parse(const char *line, enum scope_kind *kind, char **name, GError **error);

void heading_write(GString *text, const struct scope *scope);

/* A printable name between double quotes, as a regular expression with one group. */
#define QUOTED_PATTERN "\"((?:[^\"\\\\]++|\\\\.)*+)\""

void quoted_write(GString *text, const char *name);

/* Returns the name that the group of QUOTED_PATTERN stands for. */
char *quoted_read(const char *inside);

/* Returns the whole match and each group that took part, or NULL. */
GStrv line_match(const char *pattern, const char *line);

/* Reads the word or the key of a gated metric, in any letter case. */
bool metric_parse(const char *text, enum metric *metric, GError **error);

/* Reads a size or a count, whichever the metric is. */
bool amount_parse(enum metric metric, const char *text, int64_t *amount, GError **error);
