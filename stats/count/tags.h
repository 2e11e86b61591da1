/* Tags, under the rules of scopes.h. A program may put one around every few calls, so they are
 * inline. */
#pragma once

#include "stats/count/refresh.h"

static inline void scope_begin_tag(struct arena *arena, const char *name)
{
    struct scopes *scopes = &arena->scopes;
    if (unlikely(scopes->tag_depth++ >= MAX_TAG_DEPTH)) {
        record_note(arena->record, SHORTFALL_NESTED_TOO_DEEP);
        return;
    }
    uint16_t tag = (uint16_t)name_recall(&scopes->tag_names, arena->record, TABLE_TAGS, name);
    scopes->tags[scopes->tag_depth - 1] = tag;
    arena_choose_place(arena);
}

static inline void scope_end_tag(struct arena *arena)
{
    if (unlikely(arena->scopes.tag_depth == 0)) {
        record_note(arena->record, SHORTFALL_UNBALANCED_TAG_END);
        return;
    }
    arena->scopes.tag_depth--;
    arena_choose_place(arena);
}
