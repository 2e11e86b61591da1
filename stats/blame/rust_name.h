/* Rust's demangled names, brought to the form of C++'s: `Owner::method`. Its manglings spell one
 * method in several ways, and this gives them one name. */
#pragma once

#include "stats/text/writer.h"

/* Whether the name has any of the forms that rust_name_write changes. */
bool rust_name_is_irregular(const char *function);

void rust_name_write(struct writer *out, const char *function);
