/* A budget: absolute limits, from an INI file that a person wrote. */
#pragma once

#include "report/check/figures.h"

struct budget_line {
    enum scope_kind kind;
    char *name;
    enum metric metric;
    int64_t limit;
    int line;
    int heading_line;
};

/* Returns an array of at least one budget_line, or NULL. */
GArray *budget_parse(const char *text, size_t length, GError **error);

bool budget_limits(const GArray *budget, enum metric metric);

/* Whether the line's heading has this printable() name, in any letter case. */
bool budget_may_mean(const struct budget_line *line, const char *name);

/* Returns the scope that a line limits, or NULL if that never ran. Letter case matters only between
 * names that differ in nothing else. */
const struct scope *budget_scope(const struct budget_line *line, const struct figures *figures,
                                 GError **error);
