#include "stats/read/vet.h"

#include "stats/count/history.h"
#include "stats/count/ledger.h"

#include <string.h>

/* Nine years in nanoseconds. A few such values can be added or subtracted safely. */
#define LARGEST_VALUE (INT64_C(1) << 58)

struct vetting {
    struct record *copy;
    bool steady;
    bool sound;
    int64_t summed; /* of the values that a reader may add together */
};

static void require(struct vetting *vetting, bool condition)
{
    vetting->sound = vetting->sound && condition;
}

/* `values` is `bytes` of int64_t. Summed ones count together against the limit, times `weight`. */
static void vet_values(struct vetting *vetting, const void *values, size_t bytes, int64_t weight)
{
    for (size_t at = 0; at < bytes && vetting->sound; at += sizeof(int64_t)) {
        int64_t value;
        memcpy(&value, (const char *)values + at, sizeof value);
        int64_t limit = LARGEST_VALUE / larger(weight, 1);
        require(vetting, value > -limit && value < limit);
        vetting->summed += vetting->sound ? weight * larger(value, -value) : 0;
        require(vetting, vetting->summed < LARGEST_VALUE);
    }
}

/* The int64_t fields of `row` from `first` to `last`. */
#define VET_FIELDS(vetting, row, first, last, weight) \
    vet_values(vetting, &(row)->first,                \
               (size_t)((const char *)(&(row)->last + 1) - (const char *)&(row)->first), weight)

#define FOR_EACH_ROW(type, row, vetting, table)                       \
    for (uint32_t i = 0; i < table_rows((vetting)->copy, table); i++) \
        for (type *row = table_row((vetting)->copy, table, i); row; row = NULL)

static bool exists(struct vetting *vetting, enum table_id table, uint32_t row)
{
    bool found = row < table_rows(vetting->copy, table);
    require(vetting, found || !vetting->steady);
    return found;
}

static uint16_t named(struct vetting *vetting, enum table_id table, uint32_t row)
{
    return exists(vetting, table, row) ? (uint16_t)row : OTHER_ROW;
}

static void vet_counts(struct vetting *vetting, const struct thread_counts *counts)
{
    for (size_t size_class = 0; size_class < SIZE_CLASSES; size_class++) {
        int64_t weight = larger(size_class_usable_bytes(size_class), 1);
        VET_FIELDS(vetting, counts, allocations[size_class], allocations[size_class], weight);
        VET_FIELDS(vetting, counts, frees[size_class], frees[size_class], weight);
    }
    VET_FIELDS(vetting, counts, extra_allocated_bytes, freed_by_age, 1);
}

static void vet_names(struct vetting *vetting)
{
    for (enum table_id table = 0; table < (enum table_id)NAMED_TABLES; table++) {
        require(vetting,
                table_rows(vetting->copy, table) > (table == TABLE_TAGS ? UNTAGGED : OTHER_ROW));
        FOR_EACH_ROW (char, name, vetting, table)
            name[NAME_BYTES - 1] = '\0';
    }
    FOR_EACH_ROW (struct stored_thread_name, name, vetting, TABLE_THREAD_NAMES) {
        VET_FIELDS(vetting, name, ended_threads, ended_threads, 1);
        vet_counts(vetting, &name->counts);
    }
    FOR_EACH_ROW (struct stored_phase, phase, vetting, TABLE_PHASES)
        VET_FIELDS(vetting, phase, entries, mark_number, 0);
    FOR_EACH_ROW (struct stored_task_name, task, vetting, TABLE_TASK_NAMES)
        VET_FIELDS(vetting, task, count, figures, 0);
}

static void vet_ledger(struct vetting *vetting)
{
    FOR_EACH_ROW (struct stored_arena, arena, vetting, TABLE_ARENAS) {
        if (arena->name != NO_ROW) {
            arena->name = named(vetting, TABLE_THREAD_NAMES, arena->name);
            vet_counts(vetting, &arena->counts);
        }
    }
    FOR_EACH_ROW (struct origin, origin, vetting, TABLE_ORIGINS) {
        origin->name = named(vetting, TABLE_THREAD_NAMES, origin->name);
        origin->phase = named(vetting, TABLE_PHASES, origin->phase);
        origin->tag = named(vetting, TABLE_TAGS, origin->tag);
        require(vetting, origin->site.size_kind < SIZE_KINDS);
        VET_FIELDS(vetting, origin, long_lived_bytes, long_lived_bytes, 1);
        VET_FIELDS(vetting, origin, at_peak_bytes, at_peak_bytes, 1);
    }
    FOR_EACH_ROW (struct account, account, vetting, TABLE_ACCOUNTS) {
        /* Origins are added without disturbing readers, so this one may be too new. */
        if (account->origin >= table_rows(vetting->copy, TABLE_ORIGINS) ||
            origin_at(vetting->copy, account->origin)->kind == ORIGIN_VACANT) {
            account->origin = NO_ROW;
            continue;
        }
        if (account->arena != NO_ROW && !exists(vetting, TABLE_ARENAS, account->arena))
            account->arena = NO_ROW;
        VET_FIELDS(vetting, account, balance.tally, balance.tally, 1);
        VET_FIELDS(vetting, account, balance.at_peak_bytes, temporaries, 1);
    }
    FOR_EACH_ROW (struct stored_traffic, traffic, vetting, TABLE_TRAFFIC) {
        traffic->allocated_by = named(vetting, TABLE_THREAD_NAMES, traffic->allocated_by);
        traffic->freed_by = named(vetting, TABLE_THREAD_NAMES, traffic->freed_by);
        VET_FIELDS(vetting, traffic, blocks, bytes, 1);
    }
}

static void vet_span(struct vetting *vetting, struct stored_span *span)
{
    span->phase = named(vetting, TABLE_PHASES, span->phase);
    VET_FIELDS(vetting, span, start_ns, live_blocks, 0);
}

static void vet_history(struct vetting *vetting)
{
    struct history *history = &vetting->copy->header->history;
    VET_FIELDS(vetting, history, point_end_ns, closed_spans, 0);
    vet_span(vetting, &history->span);
    history->phase = named(vetting, TABLE_PHASES, history->phase);
    history->point_count = smaller(history->point_count, table_rows(vetting->copy, TABLE_TIMELINE));
    require(vetting, history->point_length_ns > 0 && history->point_count >= 0 &&
                         history->closed_spans >= 0 && history->latest_ns >= 0 &&
                         history->depth <= MAX_OPEN_PHASES &&
                         (history->depth > 0 || !vetting->steady));
    history->depth = (uint32_t)larger(history->depth, 1);
    for (uint32_t at = 0; at < history->depth && vetting->sound; at++) {
        history->open[at].phase = named(vetting, TABLE_PHASES, history->open[at].phase);
        VET_FIELDS(vetting, &history->open[at], start_bytes, start_bytes, 0);
    }
    if (history->open[0].owner == OWNER_OUTSIDE)
        history->open[0].owner = NO_ROW; /* so that no request can end the last open phase */

    FOR_EACH_ROW (struct timeline_point, point, vetting, TABLE_TIMELINE)
        VET_FIELDS(vetting, point, time_ns, mapped_peak_bytes, 0);
    FOR_EACH_ROW (struct stored_span, span, vetting, TABLE_SPANS)
        vet_span(vetting, span);
    FOR_EACH_ROW (struct stored_epoch, epoch, vetting, TABLE_EPOCHS) {
        VET_FIELDS(vetting, epoch, number, totals, 0);
        VET_FIELDS(vetting, epoch, pause_ns, pause_ns, 1);
    }
}

static void vet_moments(struct vetting *vetting)
{
    struct record_header *header = vetting->copy->header;
    VET_FIELDS(vetting, &header->marks, set_aside_bytes, doubted_number, 0);
    VET_FIELDS(vetting, &header->windows, length_ns, first_census_ns, 0);
    FOR_EACH_ROW (struct holdings_page, page, vetting, TABLE_HOLDINGS)
        for (size_t at = 0; at < HOLDINGS_IN_PAGE; at++)
            VET_FIELDS(vetting, &page->holdings[at], bytes, bytes, MAX_HOLDINGS / HOLDINGS_IN_PAGE);
    FOR_EACH_ROW (struct stored_moment, moment, vetting, TABLE_MOMENTS) {
        require(vetting, moment->kind < MOMENT_END && moment->holding_count <= MAX_HOLDINGS &&
                             moment->sampled_count <= MAX_SAMPLED_HOLDINGS);
        VET_FIELDS(vetting, moment, number, live_bytes, 0);
        /* A page may be newer than the copy of its table, or its link be lost in a kill. */
        for (uint32_t page = 0; page < COUNT_OF(moment->pages); page++) {
            if (moment->pages[page] - 1 >= table_rows(vetting->copy, TABLE_HOLDINGS)) {
                moment->pages[page] = 0;
                moment->holding_count =
                    (uint32_t)smaller(moment->holding_count, (int64_t)page * HOLDINGS_IN_PAGE);
            }
        }
        for (uint32_t at = 0; at < moment->sampled_count && vetting->sound; at++)
            VET_FIELDS(vetting, &moment->sampled[at], sampled_bytes, implied_bytes, 1);
    }
}

static void vet_costly_tasks(struct vetting *vetting)
{
    FOR_EACH_ROW (struct stored_task, task, vetting, TABLE_COSTLY_TASKS) {
        task->name = named(vetting, TABLE_TASK_NAMES, task->name);
        task->thread_name = named(vetting, TABLE_THREAD_NAMES, task->thread_name);
        VET_FIELDS(vetting, task, figures, figures, 0);
        require(vetting, task->span_count <= MAX_TASK_SPANS && task->cell_count <= MAX_TASK_CELLS);
        for (uint32_t at = 0; at < task->span_count && vetting->sound; at++)
            vet_span(vetting, &task->spans[at]);
        for (uint32_t at = 0; at < task->cell_count && vetting->sound; at++) {
            struct stored_task_cell *cell = &task->cells[at];
            cell->phase = named(vetting, TABLE_PHASES, cell->phase);
            cell->tag = named(vetting, TABLE_TAGS, cell->tag);
            VET_FIELDS(vetting, cell, net_bytes, at_peak_bytes, 0);
        }
    }
}

static void vet_header(struct vetting *vetting)
{
    struct record_header *header = vetting->copy->header;
    require(vetting, header->identity.state >= PROCESS_RUNNING &&
                         header->identity.state <= PROCESS_KILLED &&
                         header->identity.stacks_mode >= STACKS_SAMPLED &&
                         header->identity.stacks_mode <= STACKS_NONE);
    VET_FIELDS(vetting, &header->identity, rank, rank, 0);
    VET_FIELDS(vetting, &header->identity, start_monotonic_ns, start_monotonic_ns, 0);
    require(vetting, header->identity.start_unix_ns >= 0);
    VET_FIELDS(vetting, header, generation, peak_number, 0);
    VET_FIELDS(vetting, &header->footprint, bytes, extra_allowance_bytes, 0);
    require(vetting, header->footprint.threads >= 0 && header->footprint.threads <= MAX_ARENAS);
    VET_FIELDS(vetting, &header->mapped, live_bytes, file_bytes, 0);
    VET_FIELDS(vetting, &header->own_rss, peak_bytes, untallied_bytes, 0);
    VET_FIELDS(vetting, header, sequence, shortfalls, 0);
    VET_FIELDS(vetting, &header->limit, request_bytes, time_ns, 0);
    if (header->limit.limit_bytes && header->limit.task != NO_ROW)
        header->limit.task = named(vetting, TABLE_TASK_NAMES, header->limit.task);
    for (const struct request_queue *queue = header->requests;
         queue < header->requests + COUNT_OF(header->requests); queue++) {
        VET_FIELDS(vetting, queue, made, taken, 0);
        require(vetting, queue->taken >= 0);
        for (int slot = 0; slot < REQUEST_SLOTS; slot++)
            VET_FIELDS(vetting, &queue->slots[slot], time_ns, time_ns, 0);
    }
}

bool record_vet(struct record *copy, bool steady)
{
    struct vetting vetting = {.copy = copy, .steady = steady, .sound = true};
    vet_header(&vetting);
    vet_names(&vetting);
    vet_ledger(&vetting);
    vet_history(&vetting);
    vet_moments(&vetting);
    vet_costly_tasks(&vetting);
    FOR_EACH_ROW (struct stored_pauses, pauses, &vetting, TABLE_PAUSES) {
        VET_FIELDS(&vetting, pauses, total_ns, samples, KIB);
        for (int bucket = 0; bucket < PAUSE_BUCKETS; bucket++)
            require(&vetting, pauses->samples[bucket] >= 0);
    }
    return vetting.sound;
}
