#pragma once

#include "stats/basics.h"

/* Whether a function only allocates for its caller. It takes a short or a bare name. */
bool is_known_wrapper(const char *name);
