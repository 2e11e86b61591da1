/* The format that a file's name asks for. */
#pragma once

#include "report/errors.h"

enum { FORMAT_NOT_CHOSEN = -1 };

/* Unless `*format` is chosen, sets it to the index among `names` that the suffix of `path` stands
 * for, or to 0 if the path is NULL or says nothing. Fails if it stands for another format. */
bool format_follow_suffix(int *format, const char *const *names, const char *path, GError **error);
