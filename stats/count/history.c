#include "stats/count/history.h"

#include "stats/count/moments.h"
#include "stats/record/names.h"

#include <string.h>

static void close_window(struct record *record, int64_t live_bytes)
{
    struct history *history = &record->header->history;
    int64_t peak = shared_swap(&record->header->footprint.window_peak_bytes, live_bytes);
    peak = larger(peak, live_bytes);
    history->point_peak_bytes = larger(history->point_peak_bytes, peak);
    history->epoch_peak_bytes = larger(history->epoch_peak_bytes, peak);
    history->sighted_peak_bytes = larger(history->sighted_peak_bytes, peak);
    history->span.peak_bytes = larger(history->span.peak_bytes, peak);
    for (const struct open_phase *open = history->open; open < history->open + history->depth;
         open++) {
        if (open->owner == OWNER_FUNCTION)
            continue;
        struct stored_phase *phase = table_row(record, TABLE_PHASES, open->phase);
        threads_raise(&phase->peak_bytes, peak);
        threads_raise(&phase->rise_bytes, peak - open->start_bytes);
    }
    record_notify_threads(record);
}

int64_t history_sighted_high(const struct record *record, int64_t live_bytes)
{
    int64_t window_bytes = shared_read(&record->header->footprint.window_peak_bytes);
    return larger(larger(record->header->history.sighted_peak_bytes, window_bytes), live_bytes);
}

void history_restart_sighted_high(struct record *record, int64_t live_bytes)
{
    close_window(record, live_bytes);
    record->header->history.sighted_peak_bytes = live_bytes;
}

struct moment history_advance(struct record *record, struct moment now)
{
    struct history *history = &record->header->history;
    now.time_ns = history->latest_ns = larger(history->latest_ns, now.time_ns);
    close_window(record, now.level.bytes);
    if (now.time_ns >= history->point_end_ns)
        moments_pass_time(record, history->point_end_ns, now);
    timeline_advance(record, now);
    return now;
}

static void end_span(struct record *record, struct moment now)
{
    struct history *history = &record->header->history;
    history->span.end_ns = now.time_ns;
    history->span.end_bytes = now.level.bytes;
    history->span.live_blocks = now.level.blocks;
    uint32_t slot = (uint32_t)(history->closed_spans % MAX_SPANS);
    if (slot >= table_rows(record, TABLE_SPANS) && table_append(record, TABLE_SPANS) != slot)
        return;
    *(struct stored_span *)table_row(record, TABLE_SPANS, slot) = history->span;
    history->closed_spans++;
}

static void start_span(struct record *record, struct moment now)
{
    struct history *history = &record->header->history;
    const struct open_phase *current = &history->open[history->depth - 1];
    history->span = (struct stored_span){
        .phase = current->phase,
        .depth = current->owner == OWNER_PROCESS ? 0 : history->depth - 1,
        .start_ns = now.time_ns,
        .start_bytes = now.level.bytes,
        .peak_bytes = now.level.bytes,
    };
}

/* A function's phase holds only the blocks that have it on their stacks. */
static void choose_birth_phase(struct record *record)
{
    struct history *history = &record->header->history;
    uint32_t at = history->depth - 1;
    while (at > 0 && history->open[at].owner == OWNER_FUNCTION)
        at--;
    shared_write(&history->phase, history->open[at].phase);
    record_notify_threads(record);
}

static void insert_phase(struct record *record, uint32_t at, struct open_phase open)
{
    struct history *history = &record->header->history;
    memmove(&history->open[at + 1], &history->open[at], (history->depth - at) * sizeof open);
    history->open[at] = open;
    history->depth++;
    struct stored_phase *phase = table_row(record, TABLE_PHASES, open.phase);
    shared_add(&phase->entries, 1);
    threads_raise(&phase->peak_bytes, open.start_bytes);
    choose_birth_phase(record);
}

static void remove_phase(struct history *history, uint32_t at)
{
    history->depth--;
    memmove(&history->open[at], &history->open[at + 1],
            (history->depth - at) * sizeof *history->open);
}

static uint32_t latest_of(const struct history *history, uint32_t owner)
{
    for (uint32_t at = history->depth; at-- > 0;) {
        if (history->open[at].owner == owner)
            return at;
    }
    return NO_ROW;
}

void history_start(struct record *record, const char *phase, struct level level)
{
    struct history *history = &record->header->history;
    history->epoch = 1;
    history->point_length_ns = history->point_end_ns = FIRST_POINT_NS;
    uint32_t row = name_intern_locked(record, TABLE_PHASES, phase);
    insert_phase(record, 0, (struct open_phase){row, OWNER_PROCESS, level.bytes});
    start_span(record, (struct moment){0, level});
}

void history_finish(struct record *record, struct moment now)
{
    now = history_advance(record, now);
    moments_finish(record, now);
    timeline_end_point(record, now);
    end_span(record, now);
}

bool phase_begin(struct record *record, uint32_t phase, uint32_t owner, struct moment now)
{
    struct history *history = &record->header->history;
    if (history->depth == MAX_OPEN_PHASES)
        return false;
    now = history_advance(record, now);
    end_span(record, now);
    moments_leave_phases(record, now);
    insert_phase(record, history->depth, (struct open_phase){phase, owner, now.level.bytes});
    moments_enter_phases(record, now);
    start_span(record, now);
    return true;
}

bool phase_end(struct record *record, uint32_t owner, struct moment now)
{
    struct history *history = &record->header->history;
    uint32_t at = latest_of(history, owner);
    if (at == NO_ROW)
        return false;
    now = history_advance(record, now);
    moments_leave_phases(record, now);
    remove_phase(history, at);
    moments_enter_phases(record, now);
    choose_birth_phase(record);
    if (at == history->depth) {
        end_span(record, now);
        start_span(record, now);
    }
    return true;
}

void function_phase_enter(struct record *record, uint32_t phase)
{
    struct history *history = &record->header->history;
    struct stored_phase *stored = table_row(record, TABLE_PHASES, phase);
    shared_add(&stored->entries, 1);
    stored->is_function = true;
    /* Past this it only lacks a span. The rest of the room is for phases that need it to count. */
    if (stored->threads++ == 0 && history->depth < MAX_OPEN_PHASES / 2)
        history->open[history->depth++] = (struct open_phase){phase, OWNER_FUNCTION, 0};
}

void function_phase_leave(struct record *record, uint32_t phase)
{
    struct history *history = &record->header->history;
    struct stored_phase *stored = table_row(record, TABLE_PHASES, phase);
    if (--stored->threads > 0)
        return;
    for (uint32_t at = history->depth; at-- > 0;)
        if (history->open[at].owner == OWNER_FUNCTION && history->open[at].phase == phase)
            remove_phase(history, at);
}

void history_follow_top(struct record *record, struct moment now)
{
    const struct history *history = &record->header->history;
    if (history->span.phase == history->open[history->depth - 1].phase)
        return;
    end_span(record, now);
    start_span(record, now);
}

void phase_switch(struct record *record, uint32_t phase, bool on_top, struct moment now)
{
    struct history *history = &record->header->history;
    uint32_t at = latest_of(history, OWNER_PROCESS);
    now = history_advance(record, now);
    moments_leave_phases(record, now);
    remove_phase(history, at);
    at = on_top ? history->depth : at;
    insert_phase(record, at, (struct open_phase){phase, OWNER_PROCESS, now.level.bytes});
    moments_enter_phases(record, now);
    if (at + 1 == history->depth) {
        end_span(record, now);
        start_span(record, now);
    }
}
