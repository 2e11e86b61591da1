#include "stats/count/phases.h"

#include "stats/count/history.h"
#include "stats/count/refresh.h"
#include "stats/count/task_highs.h"

static bool begin_process_phase(struct arena *arena, uint32_t phase)
{
    struct moment now = arena_publish(arena);
    record_lock(arena->record);
    bool begun = phase_begin(arena->record, phase, arena->row, now);
    record_unlock(arena->record);
    return begun;
}

static void end_process_phase(struct arena *arena)
{
    struct moment now = arena_publish(arena);
    record_lock(arena->record);
    phase_end(arena->record, arena->row, now);
    record_unlock(arena->record);
}

static void end_task_phase(struct arena *arena, const struct own_phase *own)
{
    struct stored_phase *phase = table_row(arena->record, TABLE_PHASES, own->phase);
    shared_add(&phase->entries, 1);
    threads_raise(&phase->rise_bytes, own->peak_net_bytes - own->start_net_bytes);
    int64_t peak_bytes = arena_sees_bytes(arena) + own->peak_net_bytes - arena_net_bytes(arena);
    threads_raise(&phase->peak_bytes,
                  smaller(peak_bytes, shared_read(&arena->record->header->footprint.peak_bytes)));
}

static void follow_phase_change(struct arena *arena)
{
    arena_refresh(arena);
    if (arena->scopes.task_depth > 0)
        tasks_start_span(arena);
}

void scope_begin_phase(struct arena *arena, const char *name)
{
    struct scopes *scopes = &arena->scopes;
    struct own_phase own = {.phase = (uint16_t)name_intern(arena->record, TABLE_PHASES, name),
                            .in_task = scopes->task_depth > 0,
                            .start_net_bytes = arena_net_bytes(arena),
                            .peak_net_bytes = arena_net_bytes(arena)};
    if (scopes->ignored_phases > 0 || scopes->phase_depth == MAX_OWN_PHASES ||
        !(own.in_task || begin_process_phase(arena, own.phase))) {
        scopes->ignored_phases++;
        record_note(arena->record, SHORTFALL_NESTED_TOO_DEEP);
        return;
    }
    scopes->phases[scopes->phase_depth++] = own;
    follow_phase_change(arena);
}

void scope_end_phase(struct arena *arena)
{
    struct scopes *scopes = &arena->scopes;
    if (scopes->ignored_phases > 0) {
        scopes->ignored_phases--;
        return;
    }
    if (scopes->phase_depth == 0) {
        record_note(arena->record, SHORTFALL_UNBALANCED_PHASE_END);
        return;
    }
    arena_note_high(arena);
    const struct own_phase *own = &scopes->phases[--scopes->phase_depth];
    if (own->in_task)
        end_task_phase(arena, own);
    else
        end_process_phase(arena);
    follow_phase_change(arena);
}

void scope_switch_phase(struct arena *arena, const char *name, bool on_top)
{
    struct moment now = arena_publish(arena);
    record_lock(arena->record);
    phase_switch(arena->record, name_intern_locked(arena->record, TABLE_PHASES, name), on_top, now);
    record_unlock(arena->record);
    arena_refresh(arena);
}
