#include "stats/count/scopes.h"

#include "stats/count/arena.h"
#include "stats/count/history.h"
#include "stats/count/tags.h"
#include "stats/count/tasks.h"
#include "stats/record/names.h"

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
    arena_note_crest(arena);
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

void scopes_end_all(struct arena *arena)
{
    struct task_figures unwanted;
    while (arena->scopes.task_depth > 0)
        task_end(arena, &unwanted);
    while (arena->scopes.phase_depth > 0)
        scope_end_phase(arena);
}

void scopes_inherit(struct arena *arena, const struct arena *parent)
{
    const struct scopes *open = &parent->scopes;
    uint32_t task = 0;
    for (uint32_t depth = 0; depth <= open->phase_depth; depth++) {
        for (; task < smaller(open->task_depth, MAX_TASK_DEPTH) &&
               open->tasks[task].phase_depth <= depth;
             task++) {
            task_begin(arena,
                       name_at(parent->record, TABLE_TASK_NAMES, open->tasks[task].story.name));
            task_set_limit(arena, open->tasks[task].limit_bytes);
        }
        if (depth < open->phase_depth)
            scope_begin_phase(arena,
                              name_at(parent->record, TABLE_PHASES, open->phases[depth].phase));
    }
    for (uint32_t depth = 0; depth < smaller(open->tag_depth, MAX_TAG_DEPTH); depth++)
        scope_begin_tag(arena, name_at(parent->record, TABLE_TAGS, open->tags[depth]));
    arena->scopes.task_depth = open->task_depth;
    arena->scopes.tag_depth = open->tag_depth;
    arena->scopes.ignored_phases = open->ignored_phases;
}
