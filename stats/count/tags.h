/* Tags, under the rules of scopes.h. A program may put one around every few calls, so going back to
 * a recent one is inline. */
#pragma once

#include "stats/count/refresh.h"

static inline void choose_tag(struct arena *arena, uint16_t tag)
{
    struct birthplace place = {arena->place.phase, tag};
    const struct recent_birthplace *recent = arena_recent_for(arena, place);
    if (unlikely(!recent->account || !same_place(recent->place, place) ||
                 arena->scopes.task_depth > 0)) {
        arena_choose_origin(arena);
        return;
    }
    arena->place.tag = tag;
    arena_move_to(arena, recent->account);
    arena_keep_room_in_meters(arena);
}

static inline void scope_begin_tag(struct arena *arena, const char *name)
{
    struct scopes *scopes = &arena->scopes;
    if (unlikely(scopes->tag_depth++ >= MAX_TAG_DEPTH)) {
        record_note(arena->record, SHORTFALL_NESTED_TOO_DEEP);
        return;
    }
    uint16_t tag = (uint16_t)name_recall(&scopes->tag_names, arena->record, TABLE_TAGS, name);
    scopes->tags[scopes->tag_depth - 1] = tag;
    choose_tag(arena, tag);
}

static inline void scope_end_tag(struct arena *arena)
{
    if (unlikely(arena->scopes.tag_depth == 0)) {
        record_note(arena->record, SHORTFALL_UNBALANCED_TAG_END);
        return;
    }
    arena->scopes.tag_depth--;
    choose_tag(arena, scopes_tag(&arena->scopes));
}
