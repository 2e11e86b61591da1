/* The functions that the patterns of --phase-at match. */
#pragma once

#include "report/analysis/symbols/binary.h"
#include "stats/settings/option.h"

struct phase_patterns;

struct phase_patterns *phase_patterns_new(const struct repeated_text *texts);
void phase_patterns_free(struct phase_patterns *patterns);

/* A struct phase_answer and what follows it, for a module of the process `pid`. The patterns own
 * the result, and read each module only once. */
const GByteArray *phase_patterns_answer(struct phase_patterns *patterns,
                                        const struct module_row *module, pid_t pid);

/* Fails, with near names, if some pattern has matched in none of those modules. */
bool phase_patterns_all_matched(struct phase_patterns *patterns, GError **error);
