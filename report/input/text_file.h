/* Small files that people write by hand, read as they save them. */
#pragma once

#include "report/errors.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Returns a file's bytes, or NULL. The file may be a pipe. */
GString *text_file_read(const char *path, int64_t most_bytes, GError **error);

/* Returns the lines without a byte-order mark, their endings or the blanks around them; or NULL for
 * what is not text. */
GStrv text_lines(const char *text, size_t length, GError **error);
