/* Drives the stats core as the shim does, with made-up sizes and a made-up clock. */
#pragma once

#include "stats/count/arena_life.h"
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

static int64_t read_made_up_clock(void)
{
    return shared_read(&made_up_ns);
}

static int64_t read_made_up_rss(void)
{
    return made_up_rss_bytes;
}

static inline bool always_allow(size_t bytes)
{
    return bytes > 0;
}

/* In the empty file at `fd`, or in private memory when that is -1. */
static inline struct record *new_record_in(int fd)
{
    struct record *record = record_create(fd, always_allow);
    ck_assert_ptr_nonnull(record);
    record->host = (struct record_host){read_made_up_clock, read_made_up_clock, read_made_up_rss};
    record->header->identity.stacks_mode = STACKS_NONE;
    ck_assert(record_start(record, &(struct record_start){.phase = "main"}));
    return record;
}

static inline struct record *new_record(void)
{
    return new_record_in(-1);
}

static inline struct arena *new_thread(struct record *record, const char *name)
{
    struct arena *arena = g_new(struct arena, 1);
    if (!arena_open(arena, record, name))
        ck_abort_msg("no arena");
    return arena;
}

static inline void end_thread(struct arena *arena)
{
    arena_retire(arena);
    arena_close(arena);
    g_free(arena);
}

static inline struct arena *fresh(struct arena *arena)
{
    if (shared_read(&arena->record->header->generation) != arena->generation)
        arena_refresh(arena);
    return arena;
}

static inline bool suits_quick_way(const struct arena *arena, size_t size)
{
    return size - 1 < SMALL_MAX_BYTES && !arena->record->exact_peak;
}

static inline size_t usable_for(size_t size)
{
    return (size_t)size_class_bytes(size_class_of(size));
}

static inline void tick_if_due(struct arena *arena, enum pause_call call)
{
    if (arena_tick_is_due(arena, call))
        arena_tick(arena, call, read_made_up_clock());
}

static inline struct block allocate(struct arena *arena, size_t size)
{
    struct block block = {size, fresh(arena)->origin};
    tick_if_due(arena, PAUSE_ALLOCATE);
    if (suits_quick_way(arena, size) && arena_can_allocate_quickly(arena, size))
        arena_allocate_quickly(arena, small_size_of(size));
    else
        arena_count_allocation(arena, size, usable_for(size));
    return block;
}

static inline void release(struct arena *arena, struct block block)
{
    tick_if_due(fresh(arena), PAUSE_FREE);
    if (!suits_quick_way(arena, block.size) ||
        !arena_try_count_free(arena, block.origin, small_size_of(block.size)))
        arena_count_free(arena, block.origin, block.size, usable_for(block.size));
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
