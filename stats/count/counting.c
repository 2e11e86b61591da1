#include "stats/count/counting.h"

#include "stats/count/history.h"
#include "stats/count/origins.h"
#include "stats/count/pauses.h"
#include "stats/count/task_highs.h"

/* What is live of the blocks that this thread allocated. The quick way moves its net bytes and
 * nothing nearer, so the small ones are an offset from those. */
static int64_t held_bytes(const struct arena *arena, enum size_kind kind)
{
    return (kind == SMALL ? arena_net_bytes(arena) : 0) + arena->held_offset_bytes[kind] -
           shared_read(&arena->stored->escaped_bytes[kind]);
}

static void note_held(struct arena *arena, enum size_kind kind)
{
    int64_t *peak = &arena->stored->counts.peak_bytes[kind];
    *peak = larger(*peak, held_bytes(arena, kind));
}

static struct level drift_of(const struct arena *arena)
{
    struct tally tally = arena_tally(arena);
    return (struct level){arena_net_bytes(arena) - arena->published.bytes,
                          tally_level(&tally).blocks - arena->published.blocks};
}

int64_t arena_sees_bytes(const struct arena *arena)
{
    return footprint_level(arena->record).bytes + drift_of(arena).bytes;
}

void arena_set_marks(struct arena *arena)
{
    const struct record *record = arena->record;
    const struct footprint *footprint = &record->header->footprint;
    struct marks *marks = &arena->marks;
    int64_t published = arena_mark_at(arena, arena->published.bytes);
    marks->floor = published - arena->step_bytes;
    marks->ceiling = published + arena->step_bytes;
    marks->crest = meters_balance(arena->account->meters) +
                   arena->stored->counts.peak_bytes[SMALL] - held_bytes(arena, SMALL);
    if (arena->alone) {
        int64_t below_window =
            shared_read(&footprint->window_peak_bytes) - shared_read(&footprint->bytes);
        int64_t below_small =
            shared_read(&footprint->small_peak_bytes) - shared_read(&footprint->kind_bytes[SMALL]);
        marks->crest = smaller(marks->crest, published + smaller(below_window, below_small));
    }
    if (record->limit_bytes)
        marks->ceiling = smaller(marks->ceiling,
                                 published + record->limit_bytes - shared_read(&footprint->bytes));
    if (arena->scopes.task_depth > 0)
        tasks_lower_marks(arena);
}

static void observe(struct arena *arena, struct observation *observation)
{
    observation->known_step_bytes = arena->step_bytes;
    if (!footprint_observe(arena->record, observation))
        return;
    arena->peak_number = shared_read(&arena->record->header->peak_number);
    account_catch_up(arena->account, arena->peak_number);
    if (!arena->alone)
        record_notify_threads(arena->record);
}

static void note_own_highs(struct arena *arena)
{
    note_held(arena, SMALL);
    if (arena->scopes.task_depth > 0)
        tasks_note_crest(arena);
}

/* A growing heap comes here at almost every free, so it is kept short. */
__attribute__((flatten)) void arena_note_crest(struct arena *arena)
{
    const struct footprint *footprint = &arena->record->header->footprint;
    note_own_highs(arena);
    /* Every high is now at least this level. Setting the marks may find more room. */
    arena->marks.crest = larger(arena->marks.crest, meters_balance(arena->account->meters));
    if (!arena->alone)
        return;
    struct level published = footprint_level(arena->record);
    struct level drift = drift_of(arena);
    struct observation observation = {
        .level = {published.bytes + drift.bytes, published.blocks + drift.blocks},
        .small_bytes = shared_read(&footprint->kind_bytes[SMALL]) + drift.bytes,
    };
    if (observation.level.bytes > shared_read(&footprint->peak_bytes))
        observation.time_ns = larger(arena->time_ns, arena->record->host.recent_ns());
    observe(arena, &observation);
}

/* All of the drift is of one kind: a large block is published by itself. */
static struct level publish(struct arena *arena, enum size_kind kind)
{
    struct record *record = arena->record;
    struct level drift = drift_of(arena);
    if (drift.bytes == 0 && drift.blocks == 0)
        return footprint_level(record);
    arena->published.bytes += drift.bytes;
    arena->published.blocks += drift.blocks;
    struct observation observation = footprint_publish(record, kind, drift);
    observation.time_ns = arena->time_ns;
    observe(arena, &observation);
    note_own_highs(arena);
    arena->step_bytes = footprint_renew_step(record, arena->step_bytes);
    if (!arena->alone && !record->exact_peak) {
        footprint_allow_for_drift(record, observation.level.bytes);
        /* A thread that thinks itself alone has set its marks by the old footprint. */
        if (arena->step_bytes == 0)
            record_notify_threads(record);
    }
    return observation.level;
}

/* Called before a change is counted, so that it cannot leak into the interval that has passed. */
static void note_time(struct arena *arena, int64_t time_ns)
{
    struct record *record = arena->record;
    arena->time_ns = time_ns;
    if (arena->time_ns < shared_read(&record->header->history.point_end_ns) ||
        !record_try_lock(record))
        return;
    if (arena_is_above_crest(arena))
        arena_note_crest(arena);
    struct level level = footprint_level(record);
    if (arena->alone)
        level.bytes = arena_sees_bytes(arena);
    history_advance(record, (struct moment){arena->time_ns, level});
    record_unlock(record);
}

struct moment arena_publish(struct arena *arena)
{
    arena->time_ns = arena->record->host.now_ns();
    struct moment now = {arena->time_ns, publish(arena, SMALL)};
    arena_set_marks(arena);
    return now;
}

void arena_draw_tick(struct arena *arena, enum pause_call call)
{
    arena->random = arena->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    int64_t gap = 1 + (int64_t)(arena->random >> 33) % (2 * CALLS_PER_TICK - 1);
    const struct meters *meters = &arena->account->meters;
    if (call == PAUSE_FREE)
        arena->marks.tick.freed = (meter_calls(meters->freed) + gap) * METER_CALL;
    else
        arena->marks.tick.allocated = (meter_calls(meters->allocated) + gap) * METER_CALL;
}

/* The lock keeps a reader from seeing these calls in both places, or in neither. */
void arena_carry_meters_over(struct arena *arena)
{
    struct account *account = arena->account;
    struct tally carried = meters_tally(account->meters);
    record_lock(arena->record);
    account->meters = (struct meters){0};
    tally_add(&account->tallies[SMALL], carried);
    record_unlock(arena->record);
    arena_add_elsewhere(arena, carried);
}

void arena_tick(struct arena *arena, enum pause_call call, int64_t time_ns)
{
    arena_keep_room_in_meters(arena);
    arena_draw_tick(arena, call);
    note_time(arena, time_ns);
    arena_set_marks(arena);
}

/* With --peak=exact, a call's account and the footprint change as one, in one order for all. */
static void begin_publishing(struct arena *arena, enum size_kind kind)
{
    note_time(arena, arena->record->host.now_ns());
    if (kind == LARGE)
        publish(arena, SMALL);
    if (arena->record->exact_peak)
        lock_take(&arena->record->exact_lock);
    arena->peak_number = shared_read(&arena->record->header->peak_number);
    account_catch_up(arena->account, arena->peak_number);
}

static void finish_publishing(struct arena *arena, enum size_kind kind)
{
    publish(arena, kind);
    if (arena->record->exact_peak)
        lock_release(&arena->record->exact_lock);
    arena_set_marks(arena);
}

void arena_count_allocation(struct arena *arena, size_t size, size_t usable_bytes)
{
    enum size_kind kind = size_kind_of(size);
    size_t size_class = size_class_of(size);
    bool publishes =
        kind == LARGE || arena->step_bytes == 0 || !arena_stays_under_ceiling(arena, size);
    if (publishes)
        begin_publishing(arena, kind);

    int64_t bytes = (int64_t)size;
    struct tally *tally = &arena->account->tallies[kind];
    tally->allocations++;
    tally->allocated_bytes += bytes;
    arena_add_elsewhere(arena, (struct tally){.allocations = 1, .allocated_bytes = bytes});
    arena->stored->counts.allocations[size_class]++;
    arena->stored->counts.extra_allocated_bytes +=
        (int64_t)usable_bytes - size_class_usable_bytes(size_class);
    if (kind == LARGE) {
        arena->held_offset_bytes[SMALL] -= bytes;
        arena->held_offset_bytes[LARGE] += bytes;
        note_held(arena, LARGE);
    }
    if (publishes)
        finish_publishing(arena, kind);
}

static struct account *account_with(struct arena *arena, uint32_t origin)
{
    if (origin < arena->account_capacity && arena->accounts[origin])
        return arena->accounts[origin];
    record_lock(arena->record);
    struct account *account = arena_account_for(arena, origin);
    record_unlock(arena->record);
    return account;
}

static void reduce_holder(struct arena *arena, struct account *account, enum size_kind kind,
                          int64_t bytes)
{
    if (kind == LARGE || account->foreign) {
        arena->held_offset_bytes[SMALL] += bytes;
        arena->marks.crest -= bytes;
    }
    if (kind == SMALL) {
        if (account->foreign && account_unreported_bytes(account) > ESCAPE_REPORT_BYTES)
            ledger_report_escapes(arena->record, account);
    } else if (!account->foreign) {
        arena->held_offset_bytes[LARGE] -= bytes;
    } else {
        uint32_t owner = shared_read(&origin_at(arena->record, account->origin)->arena);
        if (owner != NO_ROW)
            shared_add(&stored_arena_at(arena->record, owner)->escaped_bytes[LARGE], bytes);
    }
}

void arena_count_free(struct arena *arena, uint32_t origin, size_t size, size_t usable_bytes)
{
    struct account *account = account_with(arena, origin);
    if (!account) {
        record_note(arena->record, SHORTFALL_UNCOUNTED_CALLS);
        return;
    }
    if (arena_is_above_crest(arena))
        arena_note_crest(arena);
    enum size_kind kind = size_kind_of(size);
    size_t size_class = size_class_of(size);
    bool publishes =
        kind == LARGE || arena->step_bytes == 0 || !arena_stays_over_floor(arena, size);
    if (publishes)
        begin_publishing(arena, kind);

    int64_t bytes = (int64_t)size;
    if (arena->scopes.task_depth > 0)
        tasks_charge_free(arena, origin_at(arena->record, origin), bytes);
    account_catch_up(account, arena->peak_number);
    struct tally *tally = &account->tallies[kind];
    tally->freed_bytes += bytes;
    arena_add_elsewhere(arena, (struct tally){.frees = 1, .freed_bytes = bytes});
    arena->stored->counts.frees[size_class]++;
    arena->stored->counts.extra_freed_bytes +=
        (int64_t)usable_bytes - size_class_usable_bytes(size_class);
    reduce_holder(arena, account, kind, bytes);
    /* The last touch: from here on a sweep may take the account. */
    shared_write(&tally->frees, tally->frees + 1);
    if (publishes)
        finish_publishing(arena, kind);
}

void arena_count_failure(struct arena *arena)
{
    arena->stored->counts.failed++;
}
