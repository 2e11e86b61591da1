/* What the rows of all tables are made of. stats/record/layout.h has their rules. */
#pragma once

#include "stats/basics.h"

#define NO_ROW UINT32_MAX
#define CACHE_LINE _Alignas(64)

struct amount {
    int64_t blocks;
    int64_t bytes;
};
