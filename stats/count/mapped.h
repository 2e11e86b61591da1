/* Counting what the program maps itself. Callers take turns, by a lock of their own. */
#pragma once

#include "stats/record/record.h"

enum mapped_kind {
    MAPPED_ANONYMOUS, /* and accessible: only this kind is live, and has sites */
    MAPPED_RESERVED,  /* anonymous, with no access */
    MAPPED_FILE,
};

/* The index over the record's mapped sites. Zeroed but for `record`, it is empty. */
struct mapped_ledger {
    struct record *record;
    struct number_map sites; /* each plus one */
};

/* The row for a stack in its function's phase or, if that is NULL, the present one; or NO_ROW
 * without memory. These two may take the record's lock. */
uint32_t mapped_site_of(struct mapped_ledger *ledger, uint32_t stack, const char *function_phase);
uint32_t mapped_site_of_inherited(struct mapped_ledger *ledger);

/* Ranges and bytes have come or gone. `site` matters only to anonymous ones. */
void mapped_count_change(struct record *record, enum mapped_kind kind, uint32_t site,
                         struct amount change);

/* After all the changes of a call that made `bytes` live at a site. */
void mapped_count_call(struct record *record, uint32_t site, int64_t bytes, int64_t time_ns);

/* Raises the highs to what is live now. */
void mapped_observe(struct record *record, int64_t time_ns);

/* Call before any change, as with a balance. */
static inline void mapped_site_catch_up(struct stored_mapped_site *site, int64_t peak_number)
{
    if (site->peak_number >= peak_number)
        return;
    site->at_peak_bytes = site->live.bytes;
    shared_write(&site->peak_number, peak_number);
}
