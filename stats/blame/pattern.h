/* Regular expressions for the shim, which cannot use libc's: those allocate.
 *
 * A pattern is one of ours, and well formed. It has characters, `.`, `\` before a character, sets
 * such as `[a-z_]`, groups and `|`. `?` follows any of these, and `*` any but a group.
 */
#pragma once

#include "stats/basics.h"

/* Whether the whole of `text` matches. */
bool pattern_matches(const char *pattern, const char *text);
