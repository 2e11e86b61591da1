#include "stats/count/moments.h"

#include "stats/count/trends.h"

/* A census takes 5 to 25 ns a row, by what is cached, so each of the two rations is at most 0.6% of
 * the time. */
#define RATION_PER_ROW_NS (4 * MICROSECOND_NS)
/* For the marks that lead up to a high, which disturb the other threads. */
#define RATION_FOR_THREADS_NS (20 * MILLISECOND_NS)
/* A timed moment also costs its writing out, which stops growing with the rows once its list is
 * full. */
#define LEAST_MOMENT_GAP_NS (4 * MILLISECOND_NS)
#define RATION_FOR_FULL_LIST_NS (50 * MILLISECOND_NS)

enum {
    FIXED_COST_ROWS = 32,
    /* Censuses that may be taken ahead of their time, or saved up. Twice as many after a deep fall.
     */
    BURST = 32,
    TIMED_CENSUSES_IN_AGE = 64,
    TIMED_HOLDINGS = 256,
    MOST_SLOWDOWN = 8, /* by which a busy host stretches the gaps between those */
    ATTEMPTS = 3,
    /* A high must beat the one that it would replace by this share. */
    GAIN_DIVISOR = 1024,
};

static int64_t ration_ns(const struct record *record)
{
    return (census_rows(record) + FIXED_COST_ROWS) * RATION_PER_ROW_NS;
}

static int64_t ration_for_high_ns(const struct record *record)
{
    return ration_ns(record) +
           (shared_read(&record->header->footprint.threads) > 1 ? RATION_FOR_THREADS_NS : 0);
}

static int64_t moment_gap_ns(const struct record *record)
{
    int64_t ration = ration_ns(record);
    return larger(ration + smaller(7 * ration, RATION_FOR_FULL_LIST_NS), LEAST_MOMENT_GAP_NS);
}

static bool has_ration(const struct record *record, struct moment now)
{
    int64_t ahead = now.level.bytes < marked_bytes(record) / 4 * 3 ? 2 * BURST : BURST;
    return shared_read(&record->header->marks.spent_until_ns) <=
           now.time_ns + ahead * ration_for_high_ns(record);
}

static void spend_ration(struct record *record, int64_t time_ns)
{
    int64_t *until_ns = &record->header->marks.spent_until_ns;
    int64_t ration = ration_for_high_ns(record);
    shared_write(until_ns, larger(*until_ns, time_ns - BURST * ration) + ration);
}

static struct stored_phase *open_phase_at(const struct record *record, uint32_t depth)
{
    return table_row(record, TABLE_PHASES, record->header->history.open[depth].phase);
}

static int64_t bar_above(int64_t bytes)
{
    return bytes + bytes / GAIN_DIVISOR;
}

/* A high above this is a peak worth keeping. */
static int64_t peak_bar_bytes(const struct record *record)
{
    const struct marks *marks = &record->header->marks;
    const struct stored_moment *latest = latest_peak(record);
    if (latest && latest->high_bytes - marks->valley_bytes < separating_bytes(latest->high_bytes))
        return latest->high_bytes;
    return larger(marks->low_bytes + separating_bytes(marks->low_bytes),
                  bar_above(marks->lowest_peak_bytes));
}

static void set_bar(struct record *record)
{
    int64_t bytes = peak_bar_bytes(record);
    for (uint32_t depth = 0; depth < record->header->history.depth; depth++)
        bytes = smaller(bytes, bar_above(open_phase_at(record, depth)->moment_bytes));
    shared_write(&record->header->marks.bar_bytes, larger(bytes, marked_bytes(record)));
}

/* A mark belongs to the phases that were open at it, also if its census comes later. */
static void claim_mark(struct record *record, int64_t number)
{
    if (record->header->marks.claimed_number == number)
        return;
    record->header->marks.claimed_number = number;
    for (uint32_t depth = 0; depth < record->header->history.depth; depth++)
        open_phase_at(record, depth)->mark_number = number;
}

static bool is_near(const struct record *record, int64_t sum, int64_t footprint_bytes)
{
    return larger(sum - footprint_bytes, footprint_bytes - sum) <=
           footprint_slack_bytes(record) + footprint_bytes / GAIN_DIVISOR;
}

static void keep_for_phases(struct record *record, const struct stored_moment *draft,
                            int64_t number)
{
    for (uint32_t row = 0; row < table_rows(record, TABLE_PHASES); row++) {
        struct stored_phase *phase = table_row(record, TABLE_PHASES, row);
        /* A function's phase may only seem open while other threads raise the heap. */
        bool is_its_own =
            !phase->is_function ||
            draft->high_bytes <= shared_read(&phase->peak_bytes) + footprint_slack_bytes(record);
        if (is_its_own && phase->mark_number == number && draft->high_bytes > phase->moment_bytes) {
            keep_phase_peak(record, draft, row);
            phase->moment_bytes = draft->high_bytes;
        }
    }
}

static void keep_marked(struct record *record, struct moment now, bool is_final)
{
    struct marks *marks = &record->header->marks;
    int64_t number = shared_read(&record->header->peak_number);
    bool is_highest = !peak_is_set_aside(record);
    int64_t high_bytes = marked_bytes(record);
    struct stored_moment *draft = high_bytes ? moment_draft(record) : NULL;
    spend_ration(record, now.time_ns);
    if (!draft)
        return;
    claim_mark(record, number);
    draft->high_bytes = high_bytes;
    draft->time_ns = draft->until_ns =
        shared_read(is_highest ? &record->header->footprint.peak_time_ns : &marks->lesser_time_ns);
    draft->live_bytes = census_take(record, number, is_highest && !is_final);
    if (number != shared_read(&record->header->peak_number))
        return;
    /* Another thread may have raised the high, and be about to mark it. */
    if (!is_near(record, draft->live_bytes, high_bytes) && !is_final &&
        shared_swap(&marks->doubted_number, number) != number)
        return;
    census_list(record, number, MAX_HOLDINGS, draft);
    keep_for_phases(record, draft, number);
    if (is_highest || high_bytes > peak_bar_bytes(record)) {
        keep_peak(record, draft);
        shared_write(&marks->low_bytes, high_bytes);
    }
    shared_write(&marks->lesser_bytes, 0);
    if (is_highest && !is_final)
        shared_write(&marks->set_aside_bytes, high_bytes);
}

static void note_low(struct marks *marks, int64_t bytes)
{
    shared_write(&marks->low_bytes, smaller(marks->low_bytes, bytes));
    marks->valley_bytes = smaller(marks->valley_bytes, bytes);
}

/* What other threads keep back can look like a fall. */
static bool has_fallen(const struct record *record, int64_t high_bytes, int64_t bytes)
{
    return high_bytes - bytes >
           larger(separating_bytes(high_bytes), 2 * footprint_slack_bytes(record));
}

void moments_note_fall(struct record *record, struct moment now)
{
    int64_t high_bytes = marked_bytes(record);
    if (high_bytes &&
        (!has_fallen(record, high_bytes, now.level.bytes) || !has_ration(record, now)))
        return;
    record_lock(record);
    high_bytes = marked_bytes(record);
    /* This thread may have lost the processor since it saw that level, while others went on up. */
    now.level.bytes = larger(now.level.bytes, footprint_level(record).bytes);
    if (high_bytes && has_fallen(record, high_bytes, now.level.bytes))
        keep_marked(record, now, false);
    if (!marked_bytes(record))
        note_low(&record->header->marks, now.level.bytes);
    set_bar(record);
    record_unlock(record);
}

void moments_leave_phases(struct record *record, struct moment now)
{
    if (marked_bytes(record)) {
        claim_mark(record, shared_read(&record->header->peak_number));
        /* Each phase gets one census beyond the ration. */
        uint32_t depth = record->header->history.depth;
        if (open_phase_at(record, depth - 1)->moment_bytes == 0 || has_ration(record, now))
            keep_marked(record, now, false);
    }
    if (!marked_bytes(record))
        note_low(&record->header->marks, now.level.bytes);
}

void moments_enter_phases(struct record *record, struct moment now)
{
    set_bar(record);
    /* A phase in which the heap only shrinks has its peak here. */
    if (now.level.bytes > shared_read(&record->header->marks.bar_bytes) &&
        footprint_mark_lesser_high(record, now.level.bytes, now.time_ns, false))
        record_notify_threads(record);
}

/* Returns whether the sum is that of one instant, as far as the footprint shows. Threads that hand
 * blocks to each other can run past a census. */
static bool take_present(struct record *record, struct stored_moment *draft)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int64_t before = footprint_level(record).bytes;
        draft->live_bytes = census_take(record, THE_PRESENT, false);
        int64_t after = footprint_level(record).bytes;
        draft->high_bytes =
            smaller(larger(draft->live_bytes, smaller(before, after)), larger(before, after));
        if (is_near(record, draft->live_bytes, draft->high_bytes))
            return true;
    }
    return false;
}

void moments_end_epoch(struct record *record, int64_t number, int64_t time_ns)
{
    struct stored_moment *draft = moment_draft(record);
    if (!draft)
        return;
    take_present(record, draft);
    draft->time_ns = draft->until_ns = time_ns;
    census_list(record, THE_PRESENT, MAX_HOLDINGS, draft);
    keep_epoch_end(record, draft, number);
}

void moments_pass_time(struct record *record, int64_t since_ns, struct moment now)
{
    struct trend_windows *windows = &record->header->windows;
    /* A copy has no clock, and its reader has the present anyway. */
    if (!record->host.now_ns || now.time_ns < larger(windows->next_census_ns, ration_ns(record)))
        return;
    int64_t slowdown = smaller(record->host.slowdown(), MOST_SLOWDOWN);
    windows->next_census_ns =
        now.time_ns + larger(now.time_ns / TIMED_CENSUSES_IN_AGE, slowdown * ration_ns(record));
    struct stored_moment *draft = moment_draft(record);
    if (!draft || !take_present(record, draft))
        return;
    trends_add_census(record, since_ns);
    if (now.time_ns - windows->latest_moment_ns < slowdown * moment_gap_ns(record))
        return;
    draft->time_ns = since_ns;
    draft->until_ns = now.time_ns;
    draft->stands_for_ns = now.time_ns - windows->latest_moment_ns;
    windows->latest_moment_ns = now.time_ns;
    census_list(record, THE_PRESENT, TIMED_HOLDINGS, draft);
    keep_timed(record, draft);
}

void moments_finish(struct record *record, struct moment now)
{
    keep_marked(record, now, true);
}
