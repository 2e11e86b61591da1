#include "stats/count/mapped.h"

#include "stats/record/names.h"

static uint64_t key_of(uint32_t stack, uint32_t phase)
{
    return (uint64_t)phase << 32 | (stack + 1);
}

static uint32_t site_for(struct mapped_ledger *ledger, uint32_t stack, uint32_t phase)
{
    struct record *record = ledger->record;
    uint32_t link = (uint32_t)map_get(&ledger->sites, key_of(stack, phase));
    if (link)
        return link - 1;
    lock_take(&record->lock);
    struct stored_mapped_site *site = table_append_link(record, TABLE_MAPPED_SITES, &link);
    if (site)
        *site = (struct stored_mapped_site){.stack = stack, .phase = phase};
    lock_release(&record->lock);
    if (site && map_put(&ledger->sites, key_of(stack, phase), link))
        return link - 1;
    record_note(record, SHORTFALL_UNCOUNTED_MAPPINGS);
    return NO_ROW;
}

uint32_t mapped_site_of(struct mapped_ledger *ledger, uint32_t stack, const char *function_phase)
{
    struct record *record = ledger->record;
    uint32_t phase = function_phase ? name_intern(record, TABLE_PHASES, function_phase)
                                    : shared_read(&record->header->history.phase);
    /* The last rows are kept for sites with no stack: one in each phase, and the inherited. */
    if (table_rows(record, TABLE_MAPPED_SITES) >= MAX_MAPPED_SITES - MAX_NAMES - 1 &&
        !map_get(&ledger->sites, key_of(stack, phase))) {
        record_note(record, SHORTFALL_SITES_SPILLED);
        stack = 0;
    }
    return site_for(ledger, stack, phase);
}

uint32_t mapped_site_of_inherited(struct mapped_ledger *ledger)
{
    return site_for(ledger, 0, NO_ROW);
}

void mapped_count_change(struct record *record, enum mapped_kind kind, uint32_t site,
                         struct amount change)
{
    struct stored_mapped *mapped = &record->header->mapped;
    if (kind == MAPPED_RESERVED) {
        mapped->reserved_bytes += change.bytes;
    } else if (kind == MAPPED_FILE) {
        mapped->file_bytes += change.bytes;
    } else if (site != NO_ROW) {
        struct stored_mapped_site *row = table_row(record, TABLE_MAPPED_SITES, site);
        mapped_site_catch_up(row, mapped->peak_number);
        row->live.blocks += change.blocks;
        row->live.bytes += change.bytes;
        shared_write(&mapped->live_bytes, mapped->live_bytes + change.bytes);
    }
}

void mapped_observe(struct record *record, int64_t time_ns)
{
    struct stored_mapped *mapped = &record->header->mapped;
    threads_raise(&mapped->window_peak_bytes, mapped->live_bytes);
    if (mapped->live_bytes <= mapped->peak_bytes)
        return;
    mapped->peak_bytes = mapped->live_bytes;
    mapped->peak_time_ns = time_ns;
    mapped->is_threaded = !__libc_single_threaded;
    shared_write(&mapped->peak_number, mapped->peak_number + 1);
}

void mapped_count_call(struct record *record, uint32_t site, int64_t bytes, int64_t time_ns)
{
    if (site == NO_ROW)
        return;
    struct stored_mapped_site *row = table_row(record, TABLE_MAPPED_SITES, site);
    row->calls.blocks++;
    /* A loop can map terabytes a second. */
    row->calls.bytes = smaller(row->calls.bytes + bytes, LARGEST_FIGURE);
    mapped_observe(record, time_ns);
}
