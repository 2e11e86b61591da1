#include "stats/count/owners.h"

#include "stats/host/pages.h"
#include "stats/host/range.h"

enum { FIRST_BITS = 10 };

bool owners_make_room(struct record *record, uint32_t origin)
{
    struct owners old = owners_now(record);
    size_t index = (size_t)record->first_owner + origin;
    if (index < old.count)
        return true;
    unsigned bits = FIRST_BITS;
    while (index >> bits)
        bits++;
    uintptr_t *entries = pages_map(sizeof *entries << bits);
    if (!entries)
        return false;
    for (size_t i = record->first_owner; i < old.count; i++)
        entries[i] = old.entries[i];
    shared_write(&record->owners, (uintptr_t)entries + bits);
    if (old.entries) {
        order_stores(); /* a reader may still be there */
        pages_clear(old.entries, in_kernel_pages(old.count * sizeof *entries));
        record_notify_threads(record);
    }
    return true;
}
