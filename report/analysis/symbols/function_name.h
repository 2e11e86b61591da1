/* Function names, from what the linker says to what people say. Free the results with g_free. */
#pragma once

/* C++ and Rust in full. Other names stay as they are, less a symbol version. */
char *function_demangle(const char *symbol);

/* A demangled name without its return type, parameters and long template arguments, and without
 * what changes from build to build: clone suffixes, lambda numbers, Rust's hashes. */
char *function_short_name(const char *function);

/* The short name with no template arguments at all, which is what patterns match. */
char *function_bare_name(const char *function);
