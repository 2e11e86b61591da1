#include "stats/record/record.h"

#include "stats/record/site_rows.h"

enum { FIRST_CHUNK_BYTES = 512 };

static const struct shape {
    uint32_t row_bytes;
    uint32_t max_rows;
} shapes[TABLE_COUNT] = {
    [TABLE_THREAD_NAMES] = {sizeof(struct stored_thread_name), MAX_NAMES},
    [TABLE_PHASES] = {sizeof(struct stored_phase), MAX_NAMES},
    [TABLE_TAGS] = {sizeof(struct stored_tag), MAX_NAMES},
    [TABLE_TASK_NAMES] = {sizeof(struct stored_task_name), MAX_NAMES},
    [TABLE_ARENAS] = {sizeof(struct stored_arena), MAX_ARENAS},
    [TABLE_ORIGINS] = {sizeof(struct origin), MAX_ORIGINS},
    [TABLE_ACCOUNTS] = {sizeof(struct account), MAX_ACCOUNTS},
    [TABLE_TRAFFIC] = {sizeof(struct stored_traffic), MAX_TRAFFIC},
    [TABLE_TIMELINE] = {sizeof(struct timeline_point), MAX_POINTS},
    [TABLE_SPANS] = {sizeof(struct stored_span), MAX_SPANS},
    [TABLE_EPOCHS] = {sizeof(struct stored_epoch), MAX_EPOCHS},
    [TABLE_COSTLY_TASKS] = {sizeof(struct stored_task), MAX_COSTLY_TASKS},
    [TABLE_TEXT] = {sizeof(struct stored_text), MAX_TEXT_ROWS},
    [TABLE_PAUSES] = {sizeof(struct stored_pauses), 2 * PAUSE_SIZE_GROUPS},
    [TABLE_MAPPED_SITES] = {sizeof(struct stored_mapped_site), MAX_MAPPED_SITES},
    [TABLE_MOMENTS] = {sizeof(struct stored_moment), MAX_MOMENTS},
    [TABLE_HOLDINGS] = {sizeof(struct holdings_page), MAX_HOLDINGS_PAGES},
    [TABLE_SAMPLES] = {sizeof(struct stored_sample), MAX_SAMPLES},
    [TABLE_SHARES] = {sizeof(struct stored_share), MAX_SHARES},
    [TABLE_HOLDERS] = {sizeof(struct stored_holder), MAX_HOLDERS_IN_RECORD},
    [TABLE_TRENDS] = {sizeof(struct stored_trend), MAX_TRENDS},
    [TABLE_SIGHTINGS] = {sizeof(struct stored_sighting), MAX_SIGHTINGS},
    [TABLE_NODES] = {sizeof(struct stored_node), MAX_NODES},
    [TABLE_LOCATIONS] = {sizeof(struct stored_location), MAX_LOCATIONS},
    [TABLE_MODULES] = {sizeof(struct stored_module), MAX_MODULES},
};

/* A small first chunk lets the tables of a small process share a few pages. */
static struct table empty_table(struct shape shape)
{
    struct table table = {.row_bytes = shape.row_bytes};
    while (shape.row_bytes << (table.first_chunk_shift + 1) <= FIRST_CHUNK_BYTES ||
           table_chunk_start(&table, MAX_CHUNKS) < shape.max_rows)
        table.first_chunk_shift++;
    return table;
}

static struct record *create(int fd, bool (*may_commit)(size_t bytes), const struct record *parent)
{
    /* The struct lives in its own backing's private memory, so a small copy is one mapping. */
    struct backing backing = {0};
    uint32_t offset;
    struct record *record = backing_reserve(&backing, sizeof *record, &offset);
    if (!record)
        return NULL;
    record->backing = backing;
    if (fd >= 0)
        backing_attach(&record->backing, fd, may_commit);
    else if (parent)
        backing_attach_as_guest(&record->backing, &parent->backing);
    record->header = backing_reserve(&record->backing, sizeof *record->header, &offset);
    if (!record->header ||
        !backing_commit(&record->backing, record->header, sizeof *record->header)) {
        record_destroy(record);
        return NULL;
    }
    for (int id = 0; id < TABLE_COUNT; id++)
        record->tables[id] = empty_table(shapes[id]);
    record->vacant_arena = NO_ROW;
    record->holder_links.is_private = true;
    record->header->layout = RECORD_LAYOUT;
    record->header->header_bytes = sizeof *record->header;
    record->header->tenancy.magic = TENANCY_MAGIC;
    record->header->generation = 1;
    return record;
}

struct record *record_create(int fd, bool (*may_commit)(size_t bytes))
{
    return create(fd, may_commit, NULL);
}

struct record *record_create_as_guest(const struct record *parent)
{
    return create(-1, NULL, parent);
}

void record_destroy(struct record *record)
{
    if (!record)
        return;
    map_release(&record->holder_links);
    struct backing backing = record->backing;
    backing_release(&backing);
}

void record_lock(struct record *record)
{
    lock_take(&record->lock);
    record_mark_change(record);
}

bool record_try_lock(struct record *record)
{
    if (!lock_try(&record->lock))
        return false;
    record_mark_change(record);
    return true;
}

void record_unlock(struct record *record)
{
    record_mark_change(record);
    lock_release(&record->lock);
}

uint32_t table_max_rows(enum table_id id)
{
    return shapes[id].max_rows;
}

bool table_reserve_chunk(struct record *record, enum table_id id, uint32_t chunk)
{
    struct table *table = &record->tables[id];
    if (table->chunks[chunk])
        return true;
    size_t bytes = (size_t)table->row_bytes << (table->first_chunk_shift + chunk);
    table->chunks[chunk] =
        backing_reserve(&record->backing, bytes, &record->header->tables[id].chunk_offsets[chunk]);
    return table->chunks[chunk] != NULL;
}

uint32_t table_append(struct record *record, enum table_id id)
{
    struct table *table = &record->tables[id];
    uint32_t row = table->rows;
    uint32_t chunk = table_chunk_of(table, row);
    if (row == shapes[id].max_rows)
        return NO_ROW;
    bool usable = table_reserve_chunk(record, id, chunk) &&
                  backing_commit(&record->backing, table_row(record, id, row), table->row_bytes);
    /* Readers cannot follow the record into private memory, so they must be told. */
    if (record->backing.window_count > 0 && !record->backing.is_shared)
        shared_write(&record->header->shortfalls[SHORTFALL_PRIVATE_RECORD], 1);
    if (!usable)
        return NO_ROW;
    shared_write(&table->rows, row + 1);
    shared_write(&record->header->tables[id].rows, row + 1);
    return row;
}

void *table_append_link(struct record *record, enum table_id id, uint32_t *link)
{
    uint32_t row = table_append(record, id);
    *link = row == NO_ROW ? 0 : row + 1;
    return *link ? table_row(record, id, row) : NULL;
}
