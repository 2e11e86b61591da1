#pragma once

#include <glib.h>
#include <stdbool.h>

/* C++ and Rust in full. Other names stay as they are, less a symbol version. Free with g_free. */
char *function_demangle(const char *symbol);

/* Also true of a demangled name that is only a hash, as in Rust's third mangling. */
bool is_mangled(const char *name);

/* Whether reports would give two demangled names the same short one. */
bool functions_are_one(const char *function, const char *other);

/* The first of `functions` that is one with `function`, or NULL. */
const char *find_function(const GPtrArray *functions, const char *function);
