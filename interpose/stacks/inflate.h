/* zlib's format (RFC 1950 and 1951), for compressed sections. The shim can link no library for it.
 */
#pragma once

#include "stats/basics.h"

/* False unless the stream, which may be any bytes, gives just `plain_bytes`. */
bool inflate_exactly(const uint8_t *packed, size_t packed_bytes, uint8_t *plain,
                     size_t plain_bytes);
