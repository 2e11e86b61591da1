/* Function names as people say them. A result is in the scratch, or is `function` itself. */
#pragma once

#include "stats/host/scratch.h"

/* A demangled name without its return type, parameters and long template arguments, and without
 * what changes from build to build: clone suffixes, lambda numbers, Rust's hashes. */
const char *function_short_name(const char *function, struct scratch *scratch);

/* The short name with no template arguments at all, which is what patterns match. */
const char *function_bare_name(const char *function, struct scratch *scratch);

/* Of several names for one function, such as strdup and __GI___strdup, people know the plainest. */
bool symbol_is_plainer(const char *name, const char *other);
