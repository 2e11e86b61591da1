#include "interpose/mapped/mapped.h"

#include "interpose/heap/sites.h"
#include "interpose/platform/clock.h"
#include "interpose/platform/environment.h"
#include "stats/count/history.h"
#include "stats/count/requests.h"
#include "stats/sites/tree.h"

enum { STUCK_SECONDS = 2, LEAST_WATCHED_BYTES = MIB };

static void count_change(const struct mapped_range *range, struct amount change);

/* It is held only inside the shim, and comes before the record's. */
WIPED_ON_FORK static struct lock lock;
static struct range_map ranges = {.on_change = count_change};
static struct mapped_ledger ledger;
static uint64_t latest_birth;
static struct tracer *tracer;
static _Thread_local struct own_stack own_stack;

static void count_change(const struct mapped_range *range, struct amount change)
{
    mapped_count_change(ledger.record, range->kind, range->site, change);
}

static uint32_t inherited_site(void)
{
    return mapped_site_of_inherited(&ledger);
}

void mapped_start(struct record *record)
{
    ledger = (struct mapped_ledger){.record = record, .sites.is_private = true};
    range_map_inherit(&ranges, inherited_site);
    record->header->mapped.inherited_bytes = record->header->mapped.live_bytes;
    record->header->landmarks.mapped_ranges = range_map_as_list(&ranges);
    mapped_observe(record, 0);
}

static void step_in(void)
{
    self.inside = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* Before the call, so that the timeline shows how much was resident of what it unmaps. */
static void catch_up(struct record *record, int64_t time_ns)
{
    step_in();
    record_lock(record);
    requests_apply(record);
    if (time_ns >= record->header->history.point_end_ns)
        history_advance(record, (struct moment){time_ns, footprint_level(record)});
    record_unlock(record);
    shim_step_out();
}

bool mapped_begin(struct mapped_call *call, struct caller caller)
{
    if (self.inside || (shared_read(&own_stage) != STAGE_COUNTING && !shim_start()))
        return false;
    struct record *record = own_record;
    int64_t time_ns = clock_now_ns();
    if (time_ns >= shared_read(&record->header->history.point_end_ns) ||
        requests_are_waiting(record))
        catch_up(record, time_ns);
    *call = (struct mapped_call){caller, shared_read(&latest_birth), time_ns};
    return true;
}

void mapped_expect_change(const struct mapped_call *call, size_t bytes)
{
    struct record *record = own_record;
    if (bytes < LEAST_WATCHED_BYTES || !record ||
        (shim_settings.peak != PEAK_EXACT &&
         call->time_ns < shared_read(&record->header->history.rss_read_ns) + SHORTEST_RSS_GAP_NS))
        return;
    step_in();
    lock_take(&record->lock);
    timeline_read_rss(record, call->time_ns);
    lock_release(&record->lock);
    shim_step_out();
}

/* A signal handler may have forked since the call began. */
static bool enter(void)
{
    if (shared_read(&own_stage) != STAGE_COUNTING && !shim_start())
        return false;
    step_in();
    lock_take(&lock);
    return true;
}

static void leave(void)
{
    lock_release(&lock);
    shim_step_out();
}

static void require_memory(bool had_memory)
{
    if (!had_memory)
        record_note(ledger.record, SHORTFALL_UNCOUNTED_MAPPINGS);
}

static uint32_t site_of(const struct mapped_call *call)
{
    uint32_t stack = sites_take_stack_with(&tracer, &own_stack, call->caller);
    return mapped_site_of(&ledger, stack);
}

static void add(const struct mapped_call *call, struct mapped_range range)
{
    range.site = range.kind == MAPPED_ANONYMOUS ? site_of(call) : NO_ROW;
    require_memory(range_map_put(&ranges, range));
    mapped_count_call(ledger.record, range.site, (int64_t)(range.span.end - range.span.start),
                      call->time_ns);
}

/* Takes the next piece that is older than the call off the front of `span`. */
static bool take_piece(const struct mapped_call *call, struct range *span,
                       struct mapped_range *piece)
{
    for (const struct mapped_range *range; span->start < span->end &&
                                           (range = range_map_find(&ranges, span->start)) &&
                                           range->span.start < span->end;) {
        *piece = *range;
        piece->span = (struct range){higher(range->span.start, span->start),
                                     lower(range->span.end, span->end)};
        span->start = piece->span.end;
        if (piece->birth <= call->latest_birth)
            return true;
    }
    return false;
}

static void remove_older(const struct mapped_call *call, struct range span)
{
    for (struct mapped_range piece; take_piece(call, &span, &piece);)
        require_memory(range_map_clear(&ranges, piece.span));
}

static uint64_t new_birth(void)
{
    shared_write(&latest_birth, latest_birth + 1);
    return latest_birth;
}

void mapped_note_map(const struct mapped_call *call, struct range span, enum mapped_kind kind)
{
    if (!enter())
        return;
    add(call, (struct mapped_range){.span = span, .birth = new_birth(), .kind = (uint8_t)kind});
    leave();
}

void mapped_note_unmap(const struct mapped_call *call, struct range span)
{
    if (!enter())
        return;
    remove_older(call, span);
    leave();
}

/* Memory belongs to the call that made it accessible, not to the one that reserved it. */
void mapped_note_access(const struct mapped_call *call, struct range span, bool is_accessible)
{
    if (!enter())
        return;
    uint32_t site = NO_ROW;
    int64_t committed_bytes = 0;
    for (struct mapped_range piece; take_piece(call, &span, &piece);) {
        if (piece.kind != (is_accessible ? MAPPED_RESERVED : MAPPED_ANONYMOUS))
            continue;
        if (is_accessible && site == NO_ROW)
            site = site_of(call);
        piece.kind = is_accessible ? MAPPED_ANONYMOUS : MAPPED_RESERVED;
        piece.site = site;
        committed_bytes += (int64_t)(piece.span.end - piece.span.start);
        require_memory(range_map_put(&ranges, piece));
    }
    mapped_count_call(ledger.record, site, committed_bytes, call->time_ns);
    leave();
}

void mapped_note_forking(const struct mapped_call *call, struct range span, bool stays_behind)
{
    if (!enter())
        return;
    for (struct mapped_range piece; take_piece(call, &span, &piece);) {
        piece.stays_behind = stays_behind;
        require_memory(range_map_put(&ranges, piece));
    }
    leave();
}

void mapped_note_break(const struct mapped_call *call, uintptr_t old_end, uintptr_t new_end)
{
    if (old_end == new_end || !enter())
        return;
    if (new_end > old_end)
        add(call, (struct mapped_range){.span = {old_end, new_end}, .kind = MAPPED_ANONYMOUS});
    else
        remove_older(call, (struct range){new_end, old_end});
    leave();
}

bool mapped_look_up(uintptr_t address, struct mapped_range *range)
{
    if (!enter())
        return false;
    const struct mapped_range *found = range_map_find(&ranges, address);
    bool is_known = found && found->span.start <= address;
    if (is_known)
        *range = *found;
    leave();
    return is_known;
}

/* As with realloc, the whole new range is the caller's. */
void mapped_note_move(const struct mapped_call *call, struct range old, struct range new,
                      const struct mapped_range *was)
{
    if (!enter())
        return;
    remove_older(call, old);
    if (was)
        add(call, (struct mapped_range){new, new_birth(), NO_ROW, was->kind, was->stays_behind});
    else
        remove_older(call, new);
    leave();
}

void mapped_visit(void (*visit)(void *context, const struct mapped_range *range), void *context)
{
    /* A thread that exits from a signal handler may hold the lock itself. */
    if (self.inside ? !lock_try(&lock) : !lock_take_within(&lock, STUCK_SECONDS))
        return;
    for (const struct mapped_range *range = range_map_find(&ranges, 0); range;
         range = range_map_after(range))
        visit(context, range);
    lock_release(&lock);
}
