#include "stats/count/epochs.h"

#include "stats/count/history.h"
#include "stats/count/ledger.h"
#include "stats/count/moments.h"
#include "stats/record/names.h"

static struct stored_epoch *epoch_at(const struct record *record, uint32_t row)
{
    return table_row(record, TABLE_EPOCHS, row);
}

struct stored_epoch epoch_so_far(struct record *record, int64_t time_ns)
{
    struct history *history = &record->header->history;
    struct tally totals = ledger_totals(record);
    struct moment now = history_advance(record, ledger_observe(record, &totals, time_ns));
    return (struct stored_epoch){.number = history->epoch,
                                 .end_ns = now.time_ns,
                                 .peak_bytes = history->epoch_peak_bytes,
                                 .totals = totals};
}

/* Returns the row that this frees, at the end. */
static uint32_t merge_oldest(struct record *record)
{
    uint32_t rows = table_rows(record, TABLE_EPOCHS);
    if (rows < 2)
        return NO_ROW;
    struct stored_epoch *second = epoch_at(record, 1);
    second->peak_bytes = larger(second->peak_bytes, epoch_at(record, 0)->peak_bytes);
    second->pause_ns += epoch_at(record, 0)->pause_ns;
    for (uint32_t row = 1; row < rows; row++)
        *epoch_at(record, row - 1) = *epoch_at(record, row);
    return rows - 1;
}

int64_t epoch_close(struct record *record, const char *label, int64_t time_ns)
{
    struct history *history = &record->header->history;
    struct stored_epoch epoch = epoch_so_far(record, time_ns);
    name_copy(epoch.label, sizeof epoch.label, label);
    uint32_t row = table_append(record, TABLE_EPOCHS);
    if (row == NO_ROW)
        row = merge_oldest(record);
    if (row != NO_ROW) {
        *epoch_at(record, row) = epoch;
        history->epoch_peak_bytes = tally_level(&epoch.totals).bytes;
    }
    moments_end_epoch(record, epoch.number, epoch.end_ns);
    shared_write(&history->epoch, epoch.number + 1);
    record_notify_threads(record);
    return epoch.number;
}

void epoch_note_pause(struct record *record, int64_t number, int64_t pause_ns)
{
    for (uint32_t row = table_rows(record, TABLE_EPOCHS); row-- > 0;) {
        if (epoch_at(record, row)->number == number)
            epoch_at(record, row)->pause_ns = pause_ns;
    }
}

struct epoch_row epoch_figures(const struct record *record, uint32_t earlier,
                               const struct stored_epoch *epoch)
{
    struct tally before = {.allocations = record->header->inherited_blocks,
                           .allocated_bytes = record->header->inherited_bytes};
    int64_t start_ns = 0;
    if (earlier > 0) {
        before = epoch_at(record, earlier - 1)->totals;
        start_ns = epoch_at(record, earlier - 1)->end_ns;
    }
    const struct tally *after = &epoch->totals;
    return (struct epoch_row){
        .number = epoch->number,
        .start_ns = start_ns,
        .end_ns = epoch->end_ns,
        .before_bytes = tally_level(&before).bytes,
        .after_bytes = tally_level(after).bytes,
        .peak_bytes = epoch->peak_bytes,
        .allocations = after->allocations - before.allocations,
        .allocated_bytes = after->allocated_bytes - before.allocated_bytes,
        .frees = after->frees - before.frees,
        .freed_bytes = after->freed_bytes - before.freed_bytes,
        .pause_ns = epoch->pause_ns,
    };
}
