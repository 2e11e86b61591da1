/* Turns a .debug_frame, which may be any bytes, into the kind of table that libunwind reads. */
#pragma once

#include "interpose/platform/unwind_table.h"

/* The memory that a section of this size needs for that. */
size_t frame_table_room(size_t bytes);

/* Rewrites it as .eh_frame, and returns the .eh_frame_hdr that it adds. The table has each address
 * of the code as it was linked, plus that of this header. */
const struct table_header *frame_table_make(uint8_t *section, size_t bytes,
                                            const struct segments *segments);
