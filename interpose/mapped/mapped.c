#include "interpose/mapped/mapped.h"

#include "interpose/heap/sites.h"
#include "interpose/platform/clock.h"
#include "interpose/platform/environment.h"
#include "stats/count/history.h"
#include "stats/count/requests.h"
#include "stats/host/pages.h"

enum { STUCK_SECONDS = 2, LEAST_WATCHED_BYTES = MIB };

static void count_change(const struct mapped_range *range, struct amount change);

/* It is held only inside the shim, and comes before the record's. */
WIPED_ON_FORK static struct lock lock;
static struct range_map ranges = {.on_change = count_change};
static struct mapped_ledger ledger;
static uint64_t latest_birth;
static char *stack;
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

static void require_memory(bool had_memory)
{
    if (!had_memory)
        record_note(ledger.record, SHORTFALL_UNCOUNTED_MAPPINGS);
}

static uint32_t site_of(const struct mapped_call *call)
{
    struct taken_stack taken = sites_take_stack_with(&tracer, &own_stack, call->caller);
    return mapped_site_of(&ledger, taken.node, taken.nest ? taken.nest->name : NULL);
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
    for (struct mapped_range piece; take_piece(call, &span, &piece);) {
        int64_t bytes = (int64_t)(piece.span.end - piece.span.start);
        if (piece.kind == MAPPED_FILE && bytes >= LEAST_WATCHED_BYTES && !call->needs_reading)
            shared_add(&ledger.record->header->own_rss.unread_file_bytes, bytes);
        require_memory(range_map_clear(&ranges, piece.span));
    }
}

static uint64_t new_birth(void)
{
    shared_write(&latest_birth, latest_birth + 1);
    return latest_birth;
}

/* Memory belongs to the call that made it accessible, not to the one that reserved it. */
static void protect(const struct mapped_call *call)
{
    uint32_t site = NO_ROW;
    int64_t committed_bytes = 0;
    struct range span = call->old;
    for (struct mapped_range piece; take_piece(call, &span, &piece);) {
        if (piece.kind == MAPPED_FILE || piece.kind == call->kind)
            continue;
        if (call->kind == MAPPED_ANONYMOUS && site == NO_ROW)
            site = site_of(call);
        piece.kind = (uint8_t)call->kind;
        piece.site = site;
        committed_bytes += (int64_t)(piece.span.end - piece.span.start);
        require_memory(range_map_put(&ranges, piece));
    }
    mapped_count_call(ledger.record, site, committed_bytes, call->time_ns);
}

static void set_forking(const struct mapped_call *call)
{
    struct range span = call->old;
    for (struct mapped_range piece; take_piece(call, &span, &piece);) {
        piece.stays_behind = call->action == MAPPED_KEEP_FROM_CHILD;
        require_memory(range_map_put(&ranges, piece));
    }
}

/* As with realloc, the whole new range is the caller's. */
static void move(const struct mapped_call *call)
{
    const struct mapped_range *was = &call->moved;
    if (!call->keeps_old)
        remove_older(call, call->old);
    if (was->span.end)
        add(call,
            (struct mapped_range){call->new, new_birth(), NO_ROW, was->kind, was->stays_behind});
    else
        remove_older(call, call->new);
}

static void note(void *context)
{
    const struct mapped_call *call = context;
    switch (call->action) {
    case MAPPED_MAP:
        add(call, (struct mapped_range){call->new, new_birth(), .kind = (uint8_t)call->kind});
        break;
    case MAPPED_UNMAP:
        remove_older(call, call->old);
        break;
    case MAPPED_MOVE:
        move(call);
        break;
    case MAPPED_PROTECT:
        protect(call);
        break;
    case MAPPED_KEEP_FROM_CHILD:
    case MAPPED_GIVE_TO_CHILD:
        set_forking(call);
        break;
    case MAPPED_DISCARD:
        break;
    case MAPPED_MOVE_BREAK:
        remove_older(call, call->old);
        if (call->new.start < call->new.end)
            add(call, (struct mapped_range){call->new, .kind = MAPPED_ANONYMOUS});
        break;
    }
}

static bool history_is_behind(const struct record *record, int64_t time_ns)
{
    return time_ns >= shared_read(&record->header->history.point_end_ns) ||
           requests_are_waiting(record);
}

/* The history comes before the call, so that it shows how much was resident of what goes. */
static void prepare(void *context)
{
    struct mapped_call *call = context;
    struct record *record = ledger.record;
    if (call->action == MAPPED_MOVE) {
        const struct mapped_range *found = range_map_find(&ranges, call->old.start);
        if (found && found->span.start <= call->old.start)
            call->moved = *found;
    }
    if (!call->needs_reading && !history_is_behind(record, call->time_ns))
        return;
    record_lock(record);
    requests_apply(record);
    if (call->needs_reading)
        timeline_read_rss(record, call->time_ns);
    if (history_is_behind(record, call->time_ns))
        history_advance(record, (struct moment){call->time_ns, footprint_level(record)});
    record_unlock(record);
}

static bool is_counting(void)
{
    return likely(shared_read(&own_stage) == STAGE_COUNTING) || shim_start();
}

/* A thread that only maps has no shim stack of its own, so all share one. */
static void take_turn(void (*work)(void *call), struct mapped_call *call)
{
    /* Until signals wait, a handler may fork, and the child has no record yet. */
    for (shim_hold_signals(); unlikely(own_stage != STAGE_COUNTING); shim_hold_signals()) {
        shim_step_out();
        if (!shim_start())
            return;
    }
    lock_take(&lock);
    if (likely(stack) || (stack = pages_map(SHIM_STACK_BYTES)))
        cpu_call_on_stack(work, call, stack + SHIM_STACK_BYTES);
    else
        require_memory(false);
    lock_release(&lock);
    shim_step_out();
}

/* Readings around such calls keep the program's own RSS apart from its files'. */
static bool may_shift_rss(const struct mapped_call *call)
{
    if (call->action == MAPPED_MAP)
        return call->kind == MAPPED_FILE && call->new.end - call->new.start >= LEAST_WATCHED_BYTES;
    return (call->action == MAPPED_UNMAP || call->action == MAPPED_DISCARD) &&
           call->old.end - call->old.start >= LEAST_WATCHED_BYTES;
}

bool mapped_begin(struct mapped_call *call)
{
    const struct record *record = self.inside || !is_counting() ? NULL : shared_read(&own_record);
    if (!record)
        return false;
    call->time_ns = clock_now_ns();
    call->needs_reading = may_shift_rss(call) && (shim_settings.peak == PEAK_EXACT ||
                                                  timeline_rss_is_due(record, call->time_ns));
    if (call->action == MAPPED_MOVE || call->needs_reading ||
        history_is_behind(record, call->time_ns))
        take_turn(prepare, call);
    range_map_expect(&ranges, call->old.start);
    call->latest_birth = shared_read(&latest_birth);
    return call->action != MAPPED_DISCARD;
}

void mapped_end(struct mapped_call *call)
{
    take_turn(note, call);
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

struct mapped_range mapped_range_at(uintptr_t address)
{
    struct mapped_range found = {0};
    if (!lock_take_within(&lock, STUCK_SECONDS))
        return found;
    const struct mapped_range *range = range_map_find(&ranges, address);
    if (range && range->span.start <= address)
        found = *range;
    lock_release(&lock);
    return found;
}
