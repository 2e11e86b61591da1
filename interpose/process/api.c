/* The functions of heaptally.h. */
#include "interpose/dump/dump.h"
#include "interpose/heap/thread.h"
#include "interpose/platform/clock.h"
#include "stats/count/epochs.h"
#include "stats/count/phases.h"
#include "stats/count/tags.h"
#include "stats/count/tasks.h"
#include "stats/record/names.h"

#include <string.h>

#define HEAPTALLY_LIBRARY
#pragma GCC visibility push(default)
#include "interpose/heaptally.h"
#pragma GCC visibility pop

/* What moves time on may take a census or read the RSS, for which the program may have no stack. */
static void begin_phase(struct arena *arena, void *name)
{
    scope_begin_phase(arena, name ? name : "");
}

static void end_phase(struct arena *arena, void *unused)
{
    (void)unused;
    scope_end_phase(arena);
}

static void begin_task(struct arena *arena, void *name)
{
    task_begin(arena, name ? name : "");
}

void heaptally_phase_begin(const char *name)
{
    shim_work_on_arena(begin_phase, (void *)name);
}

void heaptally_phase_end(void)
{
    shim_work_on_arena(end_phase, NULL);
}

__attribute__((flatten)) void heaptally_tag_begin(const char *name)
{
    struct thread *thread = shim_enter();
    if (thread) {
        scope_begin_tag(&thread->arena, name ? name : "");
        shim_leave(thread);
    }
}

__attribute__((flatten)) void heaptally_tag_end(void)
{
    struct thread *thread = shim_enter();
    if (thread) {
        scope_end_tag(&thread->arena);
        shim_leave(thread);
    }
}

void heaptally_task_begin(const char *name)
{
    shim_work_on_arena(begin_task, (void *)name);
}

void heaptally_task_limit(size_t bytes)
{
    struct thread *thread = shim_enter();
    if (thread) {
        task_set_limit(&thread->arena, bytes < INT64_MAX / 2 ? (int64_t)bytes : 0);
        shim_leave(thread);
    }
}

void heaptally_snapshot(const char *label)
{
    if (!self.inside && shim_start())
        dump_snapshot(label);
}

/* Fills as much of the caller's struct as it has. Each struct starts with its size. */
static void hand_over(void *to, const void *from, size_t own_size)
{
    size_t size = to ? *(const size_t *)to : 0;
    size = size < own_size ? size : own_size;
    if (size > sizeof size)
        memcpy((char *)to + sizeof size, (const char *)from + sizeof size, size - sizeof size);
}

struct task_ending {
    bool measured;
    struct task_figures figures;
};

static void end_task(struct arena *arena, void *context)
{
    struct task_ending *ending = context;
    ending->measured = task_end(arena, &ending->figures);
}

int heaptally_task_end(struct heaptally_task_figures *figures)
{
    struct task_ending ending;
    if (!shim_work_on_arena(end_task, &ending) || !ending.measured)
        return 0;
    struct task_figures task = ending.figures;
    struct heaptally_task_figures own = {
        .allocations = task.allocations,
        .allocated_bytes = task.allocated_bytes,
        .peak_bytes = task.peak_bytes,
        .net_bytes = task.net_bytes,
    };
    hand_over(figures, &own, sizeof own);
    return 1;
}

static void read_totals(struct arena *arena, void *totals)
{
    struct record *record = arena->record;
    record_lock(record);
    struct tally tally = ledger_totals(record);
    ledger_observe(record, &tally, clock_now_ns());
    record_unlock(record);
    *(struct heaptally_totals *)totals = (struct heaptally_totals){
        .allocations = tally.allocations - record->header->inherited_blocks,
        .frees = tally.frees,
        .allocated_bytes = tally.allocated_bytes - record->header->inherited_bytes,
        .live_blocks = tally_level(&tally).blocks,
        .live_bytes = tally_level(&tally).bytes,
        .peak_bytes = shared_read(&record->header->footprint.peak_bytes),
        .peak_error_bytes = footprint_error_bytes(record),
    };
}

int heaptally_stats(struct heaptally_totals *totals)
{
    struct heaptally_totals own;
    if (!shim_work_on_arena(read_totals, &own))
        return 0;
    hand_over(totals, &own, sizeof own);
    return 1;
}

static struct heaptally_epoch_figures public_figures(const struct record *record, uint32_t earlier,
                                                     const struct stored_epoch *epoch)
{
    struct epoch_row row = epoch_figures(record, earlier, epoch);
    struct level kept = ledger_kept(record, epoch->number);
    struct heaptally_epoch_figures figures = {
        .number = row.number,
        .start_ns = row.start_ns,
        .end_ns = row.end_ns,
        .before_bytes = row.before_bytes,
        .after_bytes = row.after_bytes,
        .peak_bytes = row.peak_bytes,
        .allocations = row.allocations,
        .allocated_bytes = row.allocated_bytes,
        .frees = row.frees,
        .freed_bytes = row.freed_bytes,
        .kept_blocks = kept.blocks,
        .kept_bytes = kept.bytes,
        .pause_ns = row.pause_ns,
    };
    name_copy(figures.label, sizeof figures.label, epoch->label);
    return figures;
}

struct epoch_pair {
    struct heaptally_epoch_figures current;
    struct heaptally_epoch_figures last;
};

static void read_epochs(struct arena *arena, void *context)
{
    struct epoch_pair *own = context;
    struct record *record = arena->record;
    record_lock(record);
    uint32_t closed = table_rows(record, TABLE_EPOCHS);
    struct stored_epoch open = epoch_so_far(record, clock_now_ns());
    own->current = public_figures(record, closed, &open);
    if (closed > 0)
        own->last = public_figures(record, closed - 1, table_row(record, TABLE_EPOCHS, closed - 1));
    record_unlock(record);
}

int heaptally_epoch(struct heaptally_epoch_figures *current, struct heaptally_epoch_figures *last)
{
    struct epoch_pair own = {0};
    if (!shim_work_on_arena(read_epochs, &own))
        return 0;
    hand_over(current, &own.current, sizeof own.current);
    hand_over(last, &own.last, sizeof own.last);
    return 1;
}
