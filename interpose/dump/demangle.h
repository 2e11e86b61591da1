#pragma once

#include "stats/host/scratch.h"

/* A demangler's use of the stack grows with the square of a name's length, which it limits. */
enum { DEMANGLER_STACK_BYTES = 4 * MIB };

/* C++ and Rust in full. Other names stay as they are. */
const char *demangle(const char *symbol, struct scratch *scratch);
