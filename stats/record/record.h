/* A process's record, as its writers hold it, or a reader's private copy of one.
 *
 * Counters have one writer each and need no lock. The lock guards the record's shape: new rows,
 * merges and the history. Nothing calls an allocator while holding it.
 */
#pragma once

#include "stats/host/lock.h"
#include "stats/host/number_map.h"
#include "stats/host/shared.h"
#include "stats/record/backing.h"
#include "stats/record/layout.h"

enum {
    MAX_NAMES = 1024,
    MAX_ARENAS = (1 << 17) - 2,
    MAX_ORIGINS = 1 << 19,
    MAX_ACCOUNTS = 1 << 21,
    MAX_TRAFFIC = 1 << 14,
    MAX_POINTS = 256,
    MAX_SPANS = 256,
    MAX_EPOCHS = 64,
    MAX_PEAKS = 16,
    MAX_TIMED_MOMENTS = 64,
    MAX_MOMENTS = 1 + MAX_PEAKS + MAX_TIMED_MOMENTS + MAX_EPOCHS + MAX_NAMES, /* with a draft */
    MAX_HOLDINGS_PAGES = 1 << 14,
    MAX_COSTLY_TASKS = 16,
    MAX_MAPPED_SITES = 1 << 16,
    MAX_TEXT_ROWS = 128,
    PAUSE_SIZE_GROUPS = 4,
};

/* All that the arithmetic asks of the machine. Tests make these up. */
struct record_host {
    int64_t (*now_ns)(void);
    int64_t (*recent_ns)(void); /* cheaper, and up to a clock tick behind */
    int64_t (*rss_bytes)(void); /* 0 when unknown */
    int64_t (*slowdown)(void);  /* how many times longer a busy host makes the work take */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps hot lines apart */
struct record {
    struct record_header *header;
    struct record_host host;
    bool exact_peak;     /* shared; publish every call from now on */
    bool lacks_sites;    /* a copy that was taken without them */
    int64_t limit_bytes; /* 0 for none */

    struct table {
        uint32_t rows; /* shared; the header's copy is for readers */
        uint32_t row_bytes;
        uint32_t first_chunk_shift;
        char *chunks[MAX_CHUNKS];
    } tables[TABLE_COUNT];

    CACHE_LINE struct lock lock;
    struct lock exact_lock;
    struct backing backing;

    uint32_t vacant_arena;
    struct account *vacant_account;
    uint32_t lowest_vacant_origin;
    uint32_t used_origins;
    uint32_t origin_room; /* at most MAX_ORIGINS */
    uint32_t origins_until_sweep;
    uint32_t first_owner;
    uintptr_t owners;                /* shared; see stats/count/owners.h */
    struct number_map name_origins;  /* each plus one */
    struct number_map holder_links;  /* and those of trends */
    int64_t least_costly_task_bytes; /* shared */

    uint32_t indexed_names[NAMED_TABLES];
    uint16_t name_slots[NAMED_TABLES][2 * MAX_NAMES];
    uint16_t traffic_slots[2 * MAX_TRAFFIC];
};

/* Makes a record with a header and no rows, in the empty file at `fd` if that is possible and `fd`
 * is not negative. NULL without memory. */
struct record *record_create(int fd, bool (*may_commit)(size_t bytes));

/* The same in the file of a forked child's parent, whose record must then be kept. */
struct record *record_create_as_guest(const struct record *parent);

static inline bool record_is_guest(const struct record *record)
{
    return record->backing.window_count > 0 && record->backing.windows[0].offset > 0;
}

void record_destroy(struct record *record);

void record_lock(struct record *record);
bool record_try_lock(struct record *record);
void record_unlock(struct record *record);

/* Readers take their copy again if one of these comes during it, or if an odd number came before.
 * record_lock and record_unlock each make one. A holder of only record->lock, who does not disturb
 * readers by adding rows, makes a pair for any other change. */
static inline void record_mark_change(struct record *record)
{
    shared_add(&record->header->sequence, 1);
    order_stores();
}

/* Makes every thread take the long way through its next call. */
static inline void record_notify_threads(struct record *record)
{
    shared_add(&record->header->generation, 1);
}

static inline void record_note(struct record *record, enum shortfall shortfall)
{
    shared_add(&record->header->shortfalls[shortfall], 1);
}

/* Adds a zeroed row, under the lock. NO_ROW when the table is full or there is no memory. */
uint32_t table_append(struct record *record, enum table_id id);

/* The same for the site tables, which need only record->lock: no reader is disturbed, so none has
 * to start again. Gives the row and a link to it, or NULL and 0. */
void *table_append_link(struct record *record, enum table_id id, uint32_t *link);

uint32_t table_max_rows(enum table_id id);

/* Gives a chunk its addresses, if it has none yet. In a private record it is then usable. */
bool table_reserve_chunk(struct record *record, enum table_id id, uint32_t chunk);

static inline uint32_t table_rows(const struct record *record, enum table_id id)
{
    return shared_read(&record->tables[id].rows);
}

static inline uint32_t table_chunk_of(const struct table *table, uint32_t row)
{
    return 31 - (uint32_t)__builtin_clz((row >> table->first_chunk_shift) + 1);
}

static inline uint32_t table_chunk_start(const struct table *table, uint32_t chunk)
{
    return ((1U << chunk) - 1) << table->first_chunk_shift;
}

/* Rows never move. */
static inline void *table_row(const struct record *record, enum table_id id, uint32_t row)
{
    const struct table *table = &record->tables[id];
    uint32_t chunk = table_chunk_of(table, row);
    return table->chunks[chunk] +
           (size_t)(row - table_chunk_start(table, chunk)) * table->row_bytes;
}
