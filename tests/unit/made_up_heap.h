/* Drives the stats core as the shim does, with made-up sizes and a made-up clock. */
#pragma once

#include "stats/count/arena_life.h"
#include "stats/count/origins.h"
#include "stats/count/phases.h"
#include "stats/count/quick.h"
#include "stats/count/start.h"
#include "stats/count/tags.h"
#include "stats/read/collect.h"
#include "stats/read/copy.h"
#include "tests/support/test.h"

struct block {
    size_t size;
    uint32_t origin;
};

static int64_t made_up_ns;
static int64_t made_up_rss_bytes;
static int64_t made_up_slowdown = 1;

static int64_t read_made_up_clock(void)
{
    return shared_read(&made_up_ns);
}

static int64_t read_made_up_rss(void)
{
    return made_up_rss_bytes;
}

static int64_t read_made_up_slowdown(void)
{
    return made_up_slowdown;
}

static inline bool always_allow(size_t bytes)
{
    return bytes > 0;
}

static inline struct record *new_record_with(uint32_t origin_room)
{
    struct record *record = record_create(-1, always_allow);
    ck_assert_ptr_nonnull(record);
    record->host = (struct record_host){read_made_up_clock, read_made_up_clock, read_made_up_rss,
                                        read_made_up_slowdown};
    record->header->identity.stacks_mode = STACKS_NONE;
    struct record_start start = {.origin_room = origin_room, .phase = "main"};
    ck_assert(record_start(record, &start));
    return record;
}

static inline struct record *new_record(void)
{
    return new_record_with(MAX_ORIGINS);
}

static inline struct arena *new_thread(struct record *record, const char *name)
{
    struct arena *arena = g_new0(struct arena, 1);
    if (!arena_open(arena, record, name))
        ck_abort_msg("no arena");
    return arena;
}

static inline void end_thread(struct arena *arena)
{
    arena_retire(arena);
    arena_close(arena);
    map_release(&arena->accounts);
    g_free(arena);
}

static inline struct arena *fresh(struct arena *arena)
{
    if (shared_read(&arena->record->header->generation) != arena->generation)
        arena_refresh(arena);
    return arena;
}

static inline void tick_if_due(struct arena *arena, enum pause_call call)
{
    if (arena_tick_is_due(arena, call))
        arena_tick(arena, call, read_made_up_clock());
}

static inline struct block allocate_at(struct arena *arena, struct birth_site site, size_t size)
{
    tick_if_due(fresh(arena), PAUSE_ALLOCATE);
    site.size_kind = (uint8_t)size_kind_of(size);
    struct account *account = arena_account_for(arena, site, false);
    arena_count_allocation(arena, account, size, (size_t)size_class_bytes(size_class_of(size)));
    return (struct block){size, account->origin};
}

static inline struct block allocate(struct arena *arena, size_t size)
{
    return allocate_at(arena, (struct birth_site){0}, size);
}

static inline void release(struct arena *arena, struct block block)
{
    size_t size_class = size_class_of(block.size);
    tick_if_due(fresh(arena), PAUSE_FREE);
    arena_add_rounding(&arena->stored->counts.extra_freed_bytes, size_class,
                       (size_t)size_class_bytes(size_class));
    arena_count_free(arena, (struct freed_block){block.origin, false, block.size, size_class});
}

/* Valid until the next call. */
static inline const struct process *profile_of(struct record *record)
{
    static struct scratch scratch;
    static struct recovered result;
    struct record *copy;
    scratch_release(&scratch);
    ck_assert_int_eq(record_copy(record, true, &copy), RECORD_OK);
    ck_assert_int_eq(
        record_collect(copy, read_made_up_clock(), (struct memory){0}, &scratch, &result),
        RECORD_OK);
    record_destroy(copy);
    return &result.process;
}

/* The row of a LIST that has this name. It must exist. */
#define NAMED(list, wanted) \
    ((__typeof__((list).rows))row_with_name((list).rows, (list).count, sizeof *(list).rows, wanted))

static inline void *row_with_name(void *rows, size_t count, size_t row_bytes, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        const char **row = (const char **)((char *)rows + i * row_bytes);
        if (strcmp(*row, name) == 0)
            return row;
    }
    ck_abort_msg("no row is named %s", name);
    abort();
}
