/* LeakSanitizer's suppression files. They match names, so the command applies them, not the shim.
 *
 *     g_autoptr(GPtrArray) patterns = suppressions_load(&paths, error);
 *     ...
 *     suppressions_apply(patterns, profile);
 */
#pragma once

#include "report/errors.h"
#include "stats/profile/profile.h"
#include "stats/settings/option.h"

/* --suppressions, for a group whose target is a struct repeated_text. */
extern const struct option_row suppression_option_rows[];

/* Returns the patterns of all the files, of which there may be none; or NULL. */
GPtrArray *suppressions_load(const struct repeated_text *paths, GError **error);

/* Adds the patterns in any bytes to an array that frees with g_free. The error starts with the
 * line's number. */
bool suppressions_parse(const char *text, size_t bytes, GPtrArray *patterns, GError **error);

/* A pattern matches any part of the text, unless ^ or $ anchor it. A star matches any run. */
bool suppression_matches(const char *pattern, const char *text);

/* For a profile whose call sites have been named. Lost blocks with a matching frame, and those that
 * only they lead to, leave their sites' lost figures for leaks.suppressed_blocks and _bytes.
 * leaks.lost_blocks and _bytes still include them. */
void suppressions_apply(const GPtrArray *patterns, struct profile *profile);
