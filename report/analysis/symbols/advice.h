#pragma once

#include "report/analysis/symbols/elf_file.h"

/* Why the binary at `path` has code with no name, and what would help, as words that follow its
 * name. `file` is the fullest that was found for it. Free the result with g_free. */
char *advice_for_unnamed(const struct elf_file *file, const char *path);
