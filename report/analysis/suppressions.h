/* LeakSanitizer's suppression files. What is saved keeps every leak, and the command applies them.
 *
 *     g_autoptr(GPtrArray) patterns = suppressions_load(&paths, error);
 *     ...
 *     suppressions_apply(patterns, profile, scratch);
 */
#pragma once

#include "report/errors.h"
#include "stats/host/scratch.h"
#include "stats/profile/profile.h"
#include "stats/settings/option.h"

/* --suppressions, for a group whose target is a struct repeated_text. */
extern const struct option_row suppression_option_rows[];

/* Returns the patterns of all the files, of which there may be none; or NULL. */
GPtrArray *suppressions_load(const struct repeated_text *paths, GError **error);

/* Adds the patterns in any bytes to an array that frees with g_free. The error starts with the
 * line's number. */
bool suppressions_parse(const char *text, size_t bytes, GPtrArray *patterns, GError **error);

/* Names the files to the programs that are started from now on. */
void suppressions_pass_on(const struct repeated_text *paths);

/* Whether suppressions_apply has work to do, and so needs the call sites named. */
bool suppressions_are_due(const GPtrArray *patterns, const struct profile *profile);

/* Applies these and each process's own, as suppress_losses does. The profile then refers to the
 * patterns. */
void suppressions_apply(const GPtrArray *patterns, struct profile *profile,
                        struct scratch *scratch);

/* A struct suppression_row for each pattern, over all processes; the most used first. */
GArray *suppressions_sum(const struct profile *profile);
