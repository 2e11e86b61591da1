#pragma once

/* C++ and Rust in full. Other names stay as they are, less a symbol version. Free with g_free. */
char *function_demangle(const char *symbol);
