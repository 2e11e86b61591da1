/* Reading one value from a JSON file, without allocating. */
#pragma once

#include "stats/basics.h"

/* Whether `path` leads to a number that is spelled `digits`. Each step is an object's key, or ""
 * for an array's first item, and NULL ends it. The file is read only as far as that value. */
bool json_file_has(int fd, const char *const *path, const char *digits);
