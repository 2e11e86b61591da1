/* The functions that allocate only on their caller's behalf. */
#pragma once

#include "stats/settings/option.h"

/* `name` is a bare name (function_name.h), or module+offset. `added` holds the user's shell
 * patterns. */
bool is_wrapper(const char *name, const struct repeated_text *added);
