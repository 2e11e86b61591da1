#include "stats/count/arena_life.h"

#include "stats/count/function_phases.h"
#include "stats/count/origins.h"
#include "stats/count/phases.h"
#include "stats/count/settle.h"
#include "stats/count/tags.h"
#include "stats/count/tasks.h"

#include <string.h>

static bool claim_row(struct arena *arena, const char *name)
{
    struct record *record = arena->record;
    arena->row = record->vacant_arena;
    if (arena->row != NO_ROW)
        record->vacant_arena = stored_arena_at(record, arena->row)->next_vacant;
    else if ((arena->row = table_append(record, TABLE_ARENAS)) == NO_ROW)
        return false;
    arena->stored = stored_arena_at(record, arena->row);
    memset(&arena->stored->counts, 0, sizeof arena->stored->counts);
    for (enum size_kind kind = SMALL; kind < SIZE_KINDS; kind++)
        shared_write(&arena->stored->escaped_bytes[kind], 0);
    arena->stored->writer = arena;
    arena->stored->name = name_intern_locked(record, TABLE_THREAD_NAMES, name);
    return true;
}

static void release_row(struct arena *arena)
{
    arena->stored->name = NO_ROW;
    arena->stored->next_vacant = arena->record->vacant_arena;
    arena->record->vacant_arena = arena->row;
}

bool arena_open(struct arena *arena, struct record *record, const char *name)
{
    /* The scopes' stacks are large, and need no clearing above their depth. */
    memset((char *)arena + offsetof(struct arena, stored), 0,
           offsetof(struct arena, scopes.tags) - offsetof(struct arena, stored));
    struct tally earlier = arena_tally(arena);
    arena->published = tally_level(&earlier);
    arena->held_offset_bytes[SMALL] = -arena->published.bytes;
    arena->record = record;
    arena->accounts.is_private = true;
    record_lock(record);
    bool has_row = claim_row(arena, name);
    arena->epoch = record->header->history.epoch;
    record_unlock(record);
    if (!has_row)
        return false;
    arena->quick_owner = owner_tag(arena->row);
    /* Threads that make few calls must not all draw the same gaps. Each moves the generation. */
    arena->random = (uint64_t)shared_read(&record->header->generation);
    arena_draw_tick(arena, PAUSE_ALLOCATE);
    arena_draw_tick(arena, PAUSE_FREE);
    arena->allowance_bytes = footprint_join(record);
    arena_refresh(arena);
    return true;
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

static void scopes_end_all(struct arena *arena)
{
    tasks_end_all(arena);
    while (arena->scopes.phase_depth > 0)
        scope_end_phase(arena);
    if (arena->scopes.nest)
        function_phases_move(arena, NULL);
}

void arena_retire(struct arena *arena)
{
    arena_refresh(arena);
    scopes_end_all(arena);
    arena_give_up_allowance(arena);
    arena_refresh(arena);
}

void arena_close(struct arena *arena)
{
    struct record *record = arena->record;
    arena_retire(arena);
    arena_report_escapes(arena);
    record_lock(record);
    arena_settle_accounts(arena);
    stored_arena_add_to_name(record, arena->stored);
    release_row(arena);
    record_unlock(record);
}

void arena_rename(struct arena *arena, const char *name)
{
    struct record *record = arena->record;
    record_lock(record);
    uint32_t row = name_intern_locked(record, TABLE_THREAD_NAMES, name);
    if (shared_swap(&arena->stored->name, row) != row)
        arena_rename_origins(arena);
    record_unlock(record);
}
