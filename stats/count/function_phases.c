#include "stats/count/function_phases.h"

#include "stats/count/history.h"
#include "stats/count/moments.h"
#include "stats/count/refresh.h"

/* Returns how many of the thread's phases are also the outer ones of `rows`. */
static uint32_t shared_depth(const struct scopes *scopes, const uint16_t *rows, uint32_t depth)
{
    uint32_t shared = 0;
    while (shared < depth && shared < scopes->function_depth &&
           scopes->functions[shared].phase == rows[shared])
        shared++;
    return shared;
}

void function_phases_move(struct arena *arena, const struct phase_nest *nest)
{
    struct record *record = arena->record;
    struct scopes *scopes = &arena->scopes;
    uint16_t rows[MAX_NEST_DEPTH] = {0};
    uint32_t depth = nest ? nest->depth : 0;
    for (const struct phase_nest *at = nest; at; at = at->outer)
        rows[at->depth - 1] = (uint16_t)name_intern(record, TABLE_PHASES, at->name);
    uint32_t shared = shared_depth(scopes, rows, depth);

    struct moment now = arena_publish(arena);
    record_lock(record);
    now = history_advance(record, now);
    moments_leave_phases(record, now);
    while (scopes->function_depth > shared)
        function_phase_leave(record, scopes->functions[--scopes->function_depth].phase);
    while (scopes->function_depth < depth) {
        uint16_t row = rows[scopes->function_depth];
        scopes->functions[scopes->function_depth++] =
            (struct function_phase){row, arena_held_bytes(arena)};
        function_phase_enter(record, row);
    }
    moments_enter_phases(record, now);
    history_follow_top(record, now);
    record_unlock(record);

    scopes->nest = nest;
    arena_refresh(arena);
    if (scopes->task_depth > 0)
        tasks_start_span(arena);
}

void function_phases_note_high(struct arena *arena)
{
    const struct scopes *scopes = &arena->scopes;
    int64_t held_bytes = arena_held_bytes(arena);
    int64_t level_bytes = arena->alone
                              ? arena_sees_bytes(arena)
                              : smaller(arena_sees_bytes(arena),
                                        shared_read(&arena->record->header->footprint.peak_bytes));
    for (uint32_t depth = 0; depth < scopes->function_depth; depth++) {
        const struct function_phase *own = &scopes->functions[depth];
        struct stored_phase *phase = table_row(arena->record, TABLE_PHASES, own->phase);
        threads_raise(&phase->peak_bytes, level_bytes);
        threads_raise(&phase->rise_bytes, smaller(held_bytes - own->start_held_bytes, level_bytes));
    }
}
