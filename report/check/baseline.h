/* A baseline: figures as text for version control. docs/formats.md describes the format, and every
 * later release must still read version 1.
 */
#pragma once

#include "report/check/tolerance.h"

/* Returns NULL if the text is refused. */
struct figures *baseline_parse(const char *text, size_t length, GError **error);

/* Whether the text is a baseline at all, if a damaged one, and so may be replaced. */
bool baseline_recognise(const char *text, size_t length);

/* The caller frees the text. */
char *baseline_text(const struct figures *figures);

/* Turns what was recorded into a baseline: drops the small functions, and takes over from `old`,
 * which may be NULL, whatever the new runs have only seen again. */
void baseline_stabilize(struct figures *figures, const struct figures *old,
                        const struct tolerances *tolerances);

/* The most that a function can have had, if the scope of a baseline does not list it. */
int64_t baseline_unlisted(const struct scope *scope, enum metric metric);
