#include "stats/count/sightings.h"

#include "stats/count/counting.h"
#include "stats/count/history.h"
#include "stats/sites/tree.h"

/* A new window disturbs every thread, so a place may inherit a high that is this near. */
enum { CARRIED_HIGH_DIVISOR = 1024 };
enum { ROWS_FOR_TRIFLES = 64, TRIFLING_STAY_BYTES = 4 * KIB, TRIFLING_STAYS_IN_AGE = 64 };

void sighting_close(struct stored_sighting *row, int64_t since_ns, int64_t time_ns,
                    int64_t peak_bytes)
{
    row->last_ns = time_ns;
    if (peak_bytes > row->peak_bytes) {
        row->peak_bytes = peak_bytes;
        row->peak_since_ns = since_ns;
    }
}

/* The fuller the table, the fewer frames a new place has. */
static uint32_t coarsen(const struct record *record, uint32_t stack)
{
    uint32_t rows = table_rows(record, TABLE_SIGHTINGS);
    uint32_t callers[SIGHTED_FRAMES] = {0};
    uint32_t depth = 0;
    if (rows < MAX_SIGHTINGS / 2)
        return stack;
    for (uint32_t at = stack; at && depth < SIGHTED_FRAMES; depth++) {
        callers[depth] = at;
        at = ((const struct stored_node *)table_row(record, TABLE_NODES, at - 1))->caller;
    }
    uint32_t kept = 1 + 2 * (SIGHTED_FRAMES - 1) * (MAX_SIGHTINGS - rows) / MAX_SIGHTINGS;
    return depth > kept ? callers[depth - kept] : stack;
}

static struct stored_sighting *row_at(const struct record *record, uint32_t link)
{
    return link ? table_row(record, TABLE_SIGHTINGS, link - 1) : NULL;
}

/* A large program starts up in thousands of places, with a few bytes in each. */
static bool was_trifling(const struct sightings *sightings, const struct arena *arena,
                         int64_t time_ns)
{
    const struct record *record = sightings->record;
    return table_rows(record, TABLE_SIGHTINGS) > ROWS_FOR_TRIFLES && arena == sightings->newcomer &&
           arena_tally(arena).allocated_bytes - sightings->allocated_bytes < TRIFLING_STAY_BYTES &&
           time_ns - record->header->history.sighted_ns < time_ns / TRIFLING_STAYS_IN_AGE;
}

static void leave(struct sightings *sightings, const struct arena *arena, int64_t time_ns,
                  int64_t high_bytes)
{
    const struct history *history = &sightings->record->header->history;
    struct stored_sighting *row = row_at(sightings->record, history->sighting);
    if (!row)
        return;
    if (was_trifling(sightings, arena, time_ns)) {
        row->stack = EMPTY_STACK;
        sightings->vacant = history->sighting;
        return;
    }
    sighting_close(row, history->sighted_ns, time_ns, high_bytes);
    if (sightings->newcomer)
        map_put(&sightings->rows, row->stack, history->sighting);
}

/* Returns a link, or 0 if the table is full. */
static uint32_t arrive(struct sightings *sightings, const struct arena *arena, uint32_t stack,
                       int64_t time_ns)
{
    sightings->newcomer = NULL;
    uint32_t link = (uint32_t)map_get(&sightings->rows, stack);
    if (!link)
        link = (uint32_t)map_get(&sightings->rows, stack = coarsen(sightings->record, stack));
    if (link)
        return link;
    link = sightings->vacant;
    sightings->vacant = 0;
    if (!link && !table_append_link(sightings->record, TABLE_SIGHTINGS, &link))
        return 0;
    *row_at(sightings->record, link) =
        (struct stored_sighting){.stack = stack, .first_ns = time_ns, .last_ns = time_ns};
    sightings->newcomer = arena;
    sightings->allocated_bytes = arena_tally(arena).allocated_bytes;
    return link;
}

void sightings_move(struct sightings *sightings, struct arena *arena, uint32_t stack)
{
    struct record *record = sightings->record;
    struct history *history = &record->header->history;
    if (stack == EMPTY_STACK || stack == SPILLED_STACK)
        return;
    if (arena_is_at_new_high(arena))
        arena_note_high(arena);
    int64_t level_bytes = arena->alone ? arena_sees_bytes(arena) : footprint_level(record).bytes;
    int64_t time_ns = record->host.now_ns();
    lock_take(&record->lock);
    int64_t high_bytes = history_sighted_high(record, level_bytes);
    time_ns = larger(time_ns, history->sighted_ns);
    leave(sightings, arena, time_ns, high_bytes);
    history->sighting = arrive(sightings, arena, stack, time_ns);
    history->sighted_ns = time_ns;
    shared_write(&sightings->stack, stack);
    const struct stored_sighting *row = row_at(record, history->sighting);
    if (row &&
        high_bytes > larger(row->peak_bytes, level_bytes + level_bytes / CARRIED_HIGH_DIVISOR))
        history_restart_sighted_high(record, level_bytes);
    lock_release(&record->lock);
}
