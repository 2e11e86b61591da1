#pragma once

#include "stats/host/scratch.h"

/* A demangler's use of the stack grows with the square of a name's length, which it limits.
 * Without memory for that stack, `work` is not called. */
void call_on_demangler_stack(void (*work)(void *context), void *context);

/* C++ and Rust in full. Other names stay as they are. */
const char *demangle(const char *symbol, struct scratch *scratch);
