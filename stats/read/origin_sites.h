/* The call sites that each origin's live blocks went to, for what is found out about those blocks
 * after the profile has been collected. */
#pragma once

#include "stats/profile/sites.h"

/* Those of one origin lie side by side, and end with one that has no row. */
struct live_portion {
    struct site_row *row;
    int64_t blocks;
};

struct origin_sites {
    uint32_t origins;
    const struct live_portion **portions; /* by origin; NULL if it has no site */
};

/* Shares the bytes out as the origin's live blocks were. */
void origin_sites_add_pinned(const struct origin_sites *sites, uint32_t origin, int64_t bytes);
