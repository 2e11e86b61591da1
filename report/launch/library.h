#pragma once

#include "report/errors.h"

/* Returns the value of LD_PRELOAD that puts libheaptally.so before what is there already, or NULL.
 * The library is sought beside the command, then in ../lib. */
char *preload_list(GError **error);
