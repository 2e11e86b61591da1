/* The note by which the linker names a build. */
#pragma once

#include "stats/host/range.h"

enum { MAX_BUILD_ID_BYTES = 64, BUILD_ID_TEXT_BYTES = 2 * MAX_BUILD_ID_BYTES + 1 };

/* Returns the bytes of the build id among some notes, or an empty range. */
struct range build_id_in(struct range notes, size_t alignment);

void build_id_spell(struct range bytes, char text[BUILD_ID_TEXT_BYTES]);
