/* One of LeakSanitizer's suppressions. */
#pragma once

#include "stats/basics.h"

#define SUPPRESSION_PREFIX "leak:"

enum { MAX_SUPPRESSION_FILE_BYTES = MIB };

/* Cuts the comment and the blanks off a line, and returns what is left. If that is not "", then
 * `pattern` is what follows the prefix, or NULL without one. */
char *suppression_parse(char *line, const char **pattern);

/* A pattern matches any part of the text, unless ^ or $ anchor it. A star matches any run. */
bool suppression_matches(const char *pattern, const char *text);
