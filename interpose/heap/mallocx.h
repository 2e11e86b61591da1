/* Counted stand-ins for the extended API of a jemalloc that the program brought. */
#pragma once

#include "interpose/loader/objects.h"

enum { MALLOCX_FUNCTIONS = 6 };

struct redirect mallocx_function(size_t index);
