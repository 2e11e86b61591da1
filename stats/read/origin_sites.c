#include "stats/read/origin_sites.h"

#include "stats/wide.h"

void origin_sites_add_pinned(const struct origin_sites *sites, uint32_t origin, int64_t bytes)
{
    const struct live_portion *first = sites->portions[origin];
    int64_t blocks = 0;
    for (const struct live_portion *portion = first; portion && portion->row; portion++)
        blocks += portion->blocks;
    for (const struct live_portion *portion = first; blocks > 0 && portion->row; portion++) {
        int64_t share = (int64_t)((wide)bytes * portion->blocks / blocks);
        portion->row->pinned_bytes += share;
        bytes -= share;
        blocks -= portion->blocks;
    }
}
