#include "stats/count/counting.h"

#include "stats/count/history.h"
#include "stats/count/moments.h"
#include "stats/count/origins.h"
#include "stats/count/pauses.h"
#include "stats/count/quick.h"
#include "stats/count/task_highs.h"

/* What is live of the blocks that this thread allocated. The quick way moves its net bytes and
 * nothing nearer, so the small ones are an offset from those. */
static int64_t held_bytes(const struct arena *arena, enum size_kind kind)
{
    return (kind == SMALL ? arena_net_bytes(arena) : 0) + arena->held_offset_bytes[kind] -
           shared_read(&arena->stored->escaped_bytes[kind]);
}

int64_t arena_held_bytes(const struct arena *arena)
{
    return held_bytes(arena, SMALL) + held_bytes(arena, LARGE);
}

static void note_held(struct arena *arena, enum size_kind kind)
{
    int64_t *peak = &arena->stored->counts.peak_bytes[kind];
    *peak = larger(*peak, held_bytes(arena, kind));
}

static struct level unpublished_change(const struct arena *arena)
{
    struct tally tally = arena_tally(arena);
    return (struct level){arena_net_bytes(arena) - arena->published.bytes,
                          tally_level(&tally).blocks - arena->published.blocks};
}

int64_t arena_sees_bytes(const struct arena *arena)
{
    return footprint_level(arena->record).bytes + unpublished_change(arena).bytes;
}

void arena_set_thresholds(struct arena *arena)
{
    const struct record *record = arena->record;
    const struct footprint *footprint = &record->header->footprint;
    struct thresholds *thresholds = &arena->thresholds;
    int64_t published = arena->published.bytes;
    countdown_restart(&thresholds->net,
                      published + arena->allowance_bytes - arena_net_bytes(arena));
    /* With no allowance even an empty block is published. */
    thresholds->left_at_floor = arena->allowance_bytes ? 2 * arena->allowance_bytes : INT64_MIN / 2;
    thresholds->left_at_high =
        thresholds->net.left + held_bytes(arena, SMALL) - arena->stored->counts.peak_bytes[SMALL];
    if (arena->alone) {
        int64_t below_window = smaller(shared_read(&footprint->window_peak_bytes),
                                       shared_read(&record->header->marks.bar_bytes)) -
                               shared_read(&footprint->bytes);
        int64_t below_small =
            shared_read(&footprint->small_peak_bytes) - shared_read(&footprint->kind_bytes[SMALL]);
        arena_lower_high(arena, published + smaller(below_window, below_small));
    }
    if (record->limit_bytes)
        arena_lower_ceiling(arena,
                            published + record->limit_bytes - shared_read(&footprint->bytes));
    if (arena->scopes.task_depth > 0)
        tasks_lower_thresholds(arena);
}

static void observe(struct arena *arena, struct observation *observation)
{
    observation->known_allowance_bytes = arena->allowance_bytes;
    if (!footprint_observe(arena->record, observation))
        return;
    arena->peak_number = shared_read(&arena->record->header->peak_number);
    if (!arena->alone)
        record_notify_threads(arena->record);
}

static void note_own_highs(struct arena *arena)
{
    note_held(arena, SMALL);
    if (arena->scopes.task_depth > 0)
        tasks_note_high(arena);
}

static inline void note_high(struct arena *arena, bool is_before_free)
{
    const struct footprint *footprint = &arena->record->header->footprint;
    note_own_highs(arena);
    /* Every high is now at least this level. Setting the thresholds may find more room. */
    arena->thresholds.left_at_high =
        smaller(arena->thresholds.left_at_high, arena->thresholds.net.left);
    if (!arena->alone)
        return;
    struct level published = footprint_level(arena->record);
    struct level change = unpublished_change(arena);
    struct observation observation = {
        .level = {published.bytes + change.bytes, published.blocks + change.blocks},
        .small_bytes = shared_read(&footprint->kind_bytes[SMALL]) + change.bytes,
        .time_ns = arena->time_ns,
        .is_before_free = is_before_free,
    };
    if (observation.level.bytes > shared_read(&footprint->peak_bytes))
        observation.time_ns = larger(arena->time_ns, arena->record->host.recent_ns());
    observe(arena, &observation);
}

void arena_note_high(struct arena *arena)
{
    note_high(arena, false);
}

/* A growing heap comes here at almost every free, so it is kept short. */
__attribute__((flatten)) void arena_note_high_before_free(struct arena *arena)
{
    note_high(arena, true);
}

/* All of the unpublished change is of one kind: a large block is published by itself. */
static struct level publish(struct arena *arena, enum size_kind kind, bool minds_fall)
{
    struct record *record = arena->record;
    struct level change = unpublished_change(arena);
    if (change.bytes == 0 && change.blocks == 0)
        return footprint_level(record);
    arena->published.bytes += change.bytes;
    arena->published.blocks += change.blocks;
    struct observation observation = footprint_publish(record, kind, change);
    observation.time_ns = arena->time_ns;
    observe(arena, &observation);
    note_own_highs(arena);
    if (unlikely(moments_mind_level(record, observation.level.bytes)) && minds_fall)
        moments_note_fall(record, (struct moment){arena->time_ns, observation.level});
    arena->allowance_bytes = footprint_renew_allowance(record, arena->allowance_bytes);
    if (!arena->alone && !shared_read(&record->exact_peak)) {
        footprint_note_reach(record, observation.level.bytes);
        /* A thread that thinks itself alone has set its thresholds by the old footprint. */
        if (arena->allowance_bytes == 0)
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
    if (arena_is_at_new_high(arena))
        arena_note_high(arena);
    struct level level = footprint_level(record);
    if (arena->alone)
        level.bytes = arena_sees_bytes(arena);
    history_advance(record, (struct moment){arena->time_ns, level});
    record_unlock(record);
}

struct moment arena_publish(struct arena *arena)
{
    arena->time_ns = arena->record->host.now_ns();
    struct moment now = {arena->time_ns, publish(arena, SMALL, true)};
    arena_set_thresholds(arena);
    return now;
}

bool arena_try_publish(struct arena *arena)
{
    const struct record *record = arena->record;
    if (arena->allowance_bytes == 0 || moments_mind_level(record, arena_sees_bytes(arena)))
        return false;
    int64_t time_ns = record->host.now_ns();
    if (time_ns >= shared_read(&record->header->history.point_end_ns))
        return false;
    arena->time_ns = time_ns;
    publish(arena, SMALL, false);
    arena_set_thresholds(arena);
    return true;
}

void arena_draw_tick(struct arena *arena, enum pause_call call)
{
    arena->random = arena->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    int64_t gap = 1 + (int64_t)(arena->random >> 33) % (2 * CALLS_PER_TICK - 1);
    countdown_restart(&arena->thresholds.calls[call], gap);
}

void arena_give_up_allowance(struct arena *arena)
{
    if (arena->allowance_bytes == 0)
        return;
    arena_note_high(arena);
    arena_publish(arena);
    footprint_leave(arena->record, arena->allowance_bytes);
    arena->allowance_bytes = 0;
}

void arena_tick(struct arena *arena, enum pause_call call, int64_t time_ns)
{
    arena_draw_tick(arena, call);
    note_time(arena, time_ns);
    arena_set_thresholds(arena);
}

/* With --peak=exact, a call's account and the footprint change as one, in one order for all.
 * Returns whether that is so. */
static bool begin_publishing(struct arena *arena, enum size_kind kind)
{
    struct record *record = arena->record;
    bool is_exact = shared_read(&record->exact_peak);
    /* The precise clock would be a third of the cost of publishing every call. */
    note_time(arena, is_exact && kind == SMALL ? larger(arena->time_ns, record->host.recent_ns())
                                               : record->host.now_ns());
    if (kind == LARGE)
        publish(arena, SMALL, !arena->is_resizing);
    if (is_exact)
        lock_take(&record->exact_lock);
    arena->peak_number = shared_read(&record->header->peak_number);
    return is_exact;
}

static void finish_publishing(struct arena *arena, enum size_kind kind, bool is_exact)
{
    publish(arena, kind, !arena->is_resizing);
    if (is_exact)
        lock_release(&arena->record->exact_lock);
    arena_set_thresholds(arena);
}

void arena_count_allocation(struct arena *arena, struct account *account, size_t size,
                            size_t usable_bytes)
{
    enum size_kind kind = size_kind_of(size);
    size_t size_class = size_class_of(size);
    bool publishes =
        kind == LARGE || arena->allowance_bytes == 0 || !arena_stays_under_ceiling(arena, size);
    bool is_exact = publishes && begin_publishing(arena, kind);
    arena_count_down(arena, size);
    arena_add_allocation(arena, account, size, size_class);
    if (kind == LARGE) {
        int64_t bytes = (int64_t)size;
        arena->large = (struct level){arena->large.bytes + bytes, arena->large.blocks + 1};
        arena->held_offset_bytes[SMALL] -= bytes;
        arena->held_offset_bytes[LARGE] += bytes;
        note_held(arena, LARGE);
    }
    arena_add_rounding(&arena->stored->counts.extra_allocated_bytes, size_class, usable_bytes);
    if (publishes)
        finish_publishing(arena, kind, is_exact);
}

static void report_escape(struct arena *arena, struct escape *escape)
{
    if (escape->bytes)
        shared_add(&stored_arena_at(arena->record, escape->owner)->escaped_bytes[SMALL],
                   escape->bytes);
    escape->bytes = 0;
}

void arena_report_escapes(struct arena *arena)
{
    for (size_t slot = 0; slot < ESCAPE_SLOTS; slot++)
        report_escape(arena, &arena->escapes[slot]);
}

/* What this thread holds stays level while its net falls. */
static void keep_held_level(struct arena *arena, int64_t bytes)
{
    arena->held_offset_bytes[SMALL] += bytes;
    arena->thresholds.left_at_high += bytes;
}

static void reduce_other_holder(struct arena *arena, uint32_t owner, enum size_kind kind,
                                int64_t bytes)
{
    if (kind == LARGE) {
        shared_add(&stored_arena_at(arena->record, owner)->escaped_bytes[LARGE], bytes);
        return;
    }
    struct escape *escape = &arena->escapes[owner % ESCAPE_SLOTS];
    if (unlikely(escape->owner != owner || escape->bytes + bytes > ESCAPE_REPORT_BYTES))
        report_escape(arena, escape);
    *escape = (struct escape){owner, escape->bytes + (int32_t)bytes};
}

static inline __attribute__((always_inline)) void count_free(struct arena *arena,
                                                             struct account *account,
                                                             struct freed_block block,
                                                             enum size_kind kind)
{
    if (arena_is_at_new_high(arena))
        arena_note_high_before_free(arena);
    bool publishes = kind == LARGE || !arena_stays_over_floor(arena, block.size);
    bool is_exact = publishes && begin_publishing(arena, kind);
    int64_t bytes = (int64_t)block.size;
    bool is_foreign = account->temporaries == FOREIGN_ACCOUNT;
    if (unlikely(arena->scopes.task_depth > 0))
        tasks_charge_free(arena, origin_at(arena->record, block.origin), bytes);
    if (kind == LARGE || is_foreign)
        keep_held_level(arena, bytes);
    uint32_t owner = is_foreign ? owner_of(arena->record, block.origin) : NO_ROW;
    if (owner != NO_ROW)
        reduce_other_holder(arena, owner, kind, bytes);
    if (kind == LARGE)
        arena->large = (struct level){arena->large.bytes - bytes, arena->large.blocks - 1};
    if (kind == LARGE && !is_foreign)
        arena->held_offset_bytes[LARGE] -= bytes;
    arena_add_free(arena, account, block.size, block.size_class, block.is_latest && !is_foreign);
    if (publishes)
        finish_publishing(arena, kind, is_exact);
}

void arena_count_free(struct arena *arena, struct freed_block block)
{
    struct account *account = arena_account_with(arena, block.origin);
    if (unlikely(!account))
        record_note(arena->record, SHORTFALL_UNCOUNTED_CALLS);
    else if (likely(size_kind_of(block.size) == SMALL))
        count_free(arena, account, block, SMALL);
    else
        count_free(arena, account, block, LARGE);
}

void arena_count_failure(struct arena *arena)
{
    arena->stored->counts.failed++;
}
