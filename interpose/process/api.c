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

static inline void begin(void (*scope_begin)(struct arena *arena, const char *name),
                         const char *name)
{
    struct thread *thread = shim_enter();
    if (thread) {
        scope_begin(&thread->arena, name ? name : "");
        shim_leave(thread);
    }
}

static inline void end(void (*scope_end)(struct arena *arena))
{
    struct thread *thread = shim_enter();
    if (thread) {
        scope_end(&thread->arena);
        shim_leave(thread);
    }
}

void heaptally_phase_begin(const char *name)
{
    begin(scope_begin_phase, name);
}

void heaptally_phase_end(void)
{
    end(scope_end_phase);
}

__attribute__((flatten)) void heaptally_tag_begin(const char *name)
{
    begin(scope_begin_tag, name);
}

__attribute__((flatten)) void heaptally_tag_end(void)
{
    end(scope_end_tag);
}

void heaptally_task_begin(const char *name)
{
    begin(task_begin, name);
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

int heaptally_task_end(struct heaptally_task_figures *figures)
{
    struct thread *thread = shim_enter();
    if (!thread)
        return 0;
    struct task_figures task;
    bool measured = task_end(&thread->arena, &task);
    shim_leave(thread);
    if (!measured)
        return 0;
    struct heaptally_task_figures own = {
        .allocations = task.allocations,
        .allocated_bytes = task.allocated_bytes,
        .peak_bytes = task.peak_bytes,
        .net_bytes = task.net_bytes,
    };
    hand_over(figures, &own, sizeof own);
    return 1;
}

int heaptally_stats(struct heaptally_totals *totals)
{
    struct thread *thread = shim_enter();
    if (!thread)
        return 0;
    struct record *record = thread->arena.record;
    record_lock(record);
    struct tally tally = ledger_totals(record);
    ledger_observe(record, &tally, clock_now_ns());
    record_unlock(record);
    struct heaptally_totals own = {
        .allocations = tally.allocations - record->header->inherited_blocks,
        .frees = tally.frees,
        .allocated_bytes = tally.allocated_bytes - record->header->inherited_bytes,
        .live_blocks = tally_level(&tally).blocks,
        .live_bytes = tally_level(&tally).bytes,
        .peak_bytes = shared_read(&record->header->footprint.peak_bytes),
        .peak_error_bytes = footprint_error_bytes(record),
    };
    shim_leave(thread);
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

int heaptally_epoch(struct heaptally_epoch_figures *current, struct heaptally_epoch_figures *last)
{
    struct thread *thread = shim_enter();
    if (!thread)
        return 0;
    struct record *record = thread->arena.record;
    struct heaptally_epoch_figures own_last = {0};
    record_lock(record);
    uint32_t closed = table_rows(record, TABLE_EPOCHS);
    struct stored_epoch open = epoch_so_far(record, clock_now_ns());
    struct heaptally_epoch_figures own_current = public_figures(record, closed, &open);
    if (closed > 0)
        own_last = public_figures(record, closed - 1, table_row(record, TABLE_EPOCHS, closed - 1));
    record_unlock(record);
    shim_leave(thread);
    hand_over(current, &own_current, sizeof own_current);
    hand_over(last, &own_last, sizeof own_last);
    return 1;
}
