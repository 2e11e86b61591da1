#include "stats/count/kept_moments.h"

#include "stats/record/holdings.h"

#include <string.h>

enum { DRAFT_ROW = 0, SHALLOW_DIP_DIVISOR = 8 };

static struct stored_moment *moment_at(const struct record *record, uint32_t row)
{
    return table_row(record, TABLE_MOMENTS, row);
}

#define FOR_EACH_OF_KIND(row, record, wanted)                                          \
    for (uint32_t row = DRAFT_ROW + 1; row < table_rows(record, TABLE_MOMENTS); row++) \
        if (moment_at(record, row)->is_kept && moment_at(record, row)->kind == (wanted))

struct stored_moment *moment_draft(struct record *record)
{
    if (record->lacks_sites ||
        (table_rows(record, TABLE_MOMENTS) == 0 && table_append(record, TABLE_MOMENTS) == NO_ROW))
        return NULL;
    struct stored_moment *draft = moment_at(record, DRAFT_ROW);
    memset(draft, 0, offsetof(struct stored_moment, sampled));
    return draft;
}

/* NO_ROW asks for a new row. Returns the row, or NO_ROW without memory. */
static uint32_t store(struct record *record, uint32_t row, const struct stored_moment *draft,
                      enum moment_kind kind, int64_t number)
{
    if (row == NO_ROW && (row = table_append(record, TABLE_MOMENTS)) == NO_ROW)
        return NO_ROW;
    struct stored_moment *moment = moment_at(record, row);
    shared_write(&moment->is_kept, false);
    order_stores();
    memcpy(moment, draft, offsetof(struct stored_moment, pages));
    moment->holding_count = 0;
    for (uint32_t at = 0; at < draft->holding_count; at++)
        holding_append(record, moment, *holding_at(record, draft, at));
    moment->kind = kind;
    moment->number = number;
    shared_write(&moment->is_kept, true);
    return row;
}

/* The row of a kind that has least in the field at `offset`, or NO_ROW while the kind has room. */
static uint32_t row_to_give_way(const struct record *record, enum moment_kind kind, uint32_t room,
                                size_t offset)
{
    uint32_t count = 0;
    uint32_t least_row = NO_ROW;
    int64_t least = INT64_MAX;
    FOR_EACH_OF_KIND (row, record, kind) {
        int64_t value = *(const int64_t *)((const char *)moment_at(record, row) + offset);
        count++;
        if (value < least) {
            least = value;
            least_row = row;
        }
    }
    return count < room ? NO_ROW : least_row;
}

static uint32_t lowest_peak_row(const struct record *record)
{
    return row_to_give_way(record, MOMENT_PEAK, MAX_PEAKS,
                           offsetof(struct stored_moment, high_bytes));
}

struct stored_moment *latest_peak(const struct record *record)
{
    int64_t link = record->header->marks.latest_peak;
    return link > DRAFT_ROW + 1 && link <= table_rows(record, TABLE_MOMENTS)
               ? moment_at(record, (uint32_t)link - 1)
               : NULL;
}

/* From a lower moment to a higher. */
struct difference {
    int64_t lost_bytes; /* by all holders that lost any */
    int64_t largest_gain_bytes;
    int64_t gainer_bytes; /* what that holder had before */
};

static struct difference difference_of(const struct record *record,
                                       const struct stored_moment *lower,
                                       const struct stored_moment *higher)
{
    static const struct stored_holding past_all = {.holder = UINT32_MAX};
    struct difference difference = {0};
    for (uint32_t i = 0, j = 0; i < lower->holding_count || j < higher->holding_count;) {
        const struct stored_holding *old =
            i < lower->holding_count ? holding_at(record, lower, i) : &past_all;
        const struct stored_holding *new =
            j < higher->holding_count ? holding_at(record, higher, j) : &past_all;
        int64_t before = old->holder <= new->holder ? old->bytes : 0;
        int64_t after = new->holder <= old->holder ? new->bytes : 0;
        i += old->holder <= new->holder;
        j += new->holder <= old->holder;
        difference.lost_bytes += larger(before - after, 0);
        if (after - before > difference.largest_gain_bytes) {
            difference.largest_gain_bytes = after - before;
            difference.gainer_bytes = before;
        }
    }
    return difference;
}

/* A lower peak is a shoulder of its neighbour if it has nothing of its own, and the dip between
 * them is shallow, or small beside the site that makes the difference: an array that doubles, for
 * one. */
static bool is_shoulder(const struct record *record, const struct stored_moment *lower,
                        const struct stored_moment *higher)
{
    int64_t dip = lower->high_bytes - record->header->marks.valley_bytes;
    if (dip < separating_bytes(lower->high_bytes))
        return true;
    struct difference difference = difference_of(record, lower, higher);
    return difference.lost_bytes < dip / 2 &&
           (dip < lower->high_bytes / SHALLOW_DIP_DIVISOR || difference.gainer_bytes > 2 * dip);
}

void keep_peak(struct record *record, const struct stored_moment *draft)
{
    struct marks *marks = &record->header->marks;
    const struct stored_moment *latest = latest_peak(record);
    uint32_t row = lowest_peak_row(record);
    if (latest && draft->high_bytes <= latest->high_bytes && is_shoulder(record, draft, latest))
        return;
    if (latest && draft->high_bytes > latest->high_bytes && is_shoulder(record, latest, draft))
        row = (uint32_t)marks->latest_peak - 1;
    marks->latest_peak = (uint32_t)(store(record, row, draft, MOMENT_PEAK, 0) + 1);
    marks->valley_bytes = draft->high_bytes;
    row = lowest_peak_row(record);
    marks->lowest_peak_bytes = row == NO_ROW ? 0 : moment_at(record, row)->high_bytes;
}

void keep_phase_peak(struct record *record, const struct stored_moment *draft, uint32_t phase)
{
    uint32_t own_row = NO_ROW;
    FOR_EACH_OF_KIND (row, record, MOMENT_PHASE)
        own_row = moment_at(record, row)->number == phase ? row : own_row;
    store(record, own_row, draft, MOMENT_PHASE, phase);
}

void keep_epoch_end(struct record *record, const struct stored_moment *draft, int64_t number)
{
    uint32_t row =
        row_to_give_way(record, MOMENT_EPOCH, MAX_EPOCHS, offsetof(struct stored_moment, number));
    store(record, row, draft, MOMENT_EPOCH, number);
}

void keep_timed(struct record *record, const struct stored_moment *draft)
{
    uint32_t dropped_row = row_to_give_way(record, MOMENT_TIME, MAX_TIMED_MOMENTS,
                                           offsetof(struct stored_moment, stands_for_ns));
    if (dropped_row == NO_ROW) {
        store(record, NO_ROW, draft, MOMENT_TIME, 0);
        return;
    }
    struct stored_moment *dropped = moment_at(record, dropped_row);
    int64_t dropped_ns = dropped->until_ns;
    int64_t orphaned_ns = dropped->stands_for_ns;
    store(record, dropped_row, draft, MOMENT_TIME, 0);
    struct stored_moment *next = dropped;
    FOR_EACH_OF_KIND (row, record, MOMENT_TIME) {
        struct stored_moment *moment = moment_at(record, row);
        next = moment->until_ns > dropped_ns && moment->until_ns < next->until_ns ? moment : next;
    }
    next->stands_for_ns += orphaned_ns;
}
