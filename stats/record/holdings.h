/* The holdings of a moment, which has only as many pages of them as it has ever needed. */
#pragma once

#include "stats/record/record.h"

static inline struct stored_holding *holding_at(const struct record *record,
                                                const struct stored_moment *moment, uint32_t index)
{
    struct holdings_page *page =
        table_row(record, TABLE_HOLDINGS, moment->pages[index / HOLDINGS_IN_PAGE] - 1);
    return &page->holdings[index % HOLDINGS_IN_PAGE];
}

/* Under the record's lock. Without room, the bytes are left to "other". */
static inline void holding_append(struct record *record, struct stored_moment *moment,
                                  struct stored_holding holding)
{
    if (moment->holding_count == MAX_HOLDINGS)
        return;
    uint32_t *link = &moment->pages[moment->holding_count / HOLDINGS_IN_PAGE];
    if (*link || table_append_link(record, TABLE_HOLDINGS, link))
        *holding_at(record, moment, moment->holding_count++) = holding;
}
