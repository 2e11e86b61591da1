#include "stats/sites/book.h"

/* The rest are kept for each phase's row of stacks that did not fit. */
enum { MAX_SITES_WITH_STACKS = MAX_SITES - MAX_NAMES };

bool site_book_lane(struct site_book *book, uint32_t thread, struct lane *lane)
{
    struct record *record = book->record;
    uint32_t link;
    lane->number = thread % SITE_LANES;
    lock_take(&record->lock);
    while (table_rows(record, TABLE_LIFETIMES) <= lane->number &&
           table_append_link(record, TABLE_LIFETIMES, &link))
        continue;
    lock_release(&record->lock);
    if (table_rows(record, TABLE_LIFETIMES) <= lane->number)
        return false;
    lane->lifetimes = table_row(record, TABLE_LIFETIMES, lane->number);
    return true;
}

static uint32_t add(struct site_book *book, uint32_t stack, uint32_t phase, uint32_t lane)
{
    lock_take(&book->record->lock);
    uint32_t link = (uint32_t)map_get(&book->sites, site_key(stack, phase, lane));
    struct stored_site *site = link ? NULL : table_append_link(book->record, TABLE_SITES, &link);
    if (site) {
        site->node = stack;
        site->phase = phase;
        map_put(&book->sites, site_key(stack, phase, lane), link);
    }
    lock_release(&book->record->lock);
    return link;
}

uint32_t site_book_add(struct site_book *book, uint32_t stack, uint32_t phase, uint32_t lane)
{
    bool fits =
        stack != SPILLED_STACK && table_rows(book->record, TABLE_SITES) < MAX_SITES_WITH_STACKS;
    uint32_t link = fits ? add(book, stack, phase, lane) : 0;
    if (link)
        return link - 1;
    record_note(book->record, SHORTFALL_SITES_SPILLED);
    link = (uint32_t)map_get(&book->sites, site_key(EMPTY_STACK, phase, 0));
    if (!link)
        link = add(book, EMPTY_STACK, phase, 0);
    return link ? link - 1 : NO_ROW;
}
