#include "stats/read/copy.h"

#include "stats/count/ledger.h"
#include "stats/host/sys.h"
#include "stats/read/vet.h"

enum { ATTEMPTS = 16 };

struct source {
    const struct record *record; /* NULL: read the file */
    int fd;
    enum record_part part;
};

/* Word by word, so that no counter is torn. Within one such copy, or one read of the file, words
 * are read in no certain order. */
__attribute__((no_sanitize("thread"))) static void copy_words(void *to, const void *from,
                                                              size_t bytes)
{
    typedef uint32_t __attribute__((may_alias)) half_word;
    typedef uint64_t __attribute__((may_alias)) word;
    for (size_t i = 0; i < bytes / sizeof(word); i++)
        ((word *)to)[i] = ((const volatile word *)from)[i];
    for (size_t i = bytes / sizeof(word) * 2; i < bytes / sizeof(half_word); i++)
        ((half_word *)to)[i] = ((const volatile half_word *)from)[i];
    order_loads();
}

static bool read_exactly(int fd, void *to, size_t bytes, size_t offset)
{
    long bytes_read = SYS(pread64, fd, to, bytes, offset);
    order_loads();
    return bytes_read == (long)bytes;
}

enum record_status record_read_header(int fd, struct record_header *header)
{
    size_t start = registry_header_offset(fd);
    if (!read_exactly(fd, header, offsetof(struct record_header, identity), start) ||
        header->magic != RECORD_MAGIC)
        return RECORD_FOREIGN;
    if (header->layout != RECORD_LAYOUT || header->header_bytes != sizeof *header)
        return RECORD_OTHER_VERSION;
    return read_exactly(fd, header, sizeof *header, start) ? RECORD_OK : RECORD_DAMAGED;
}

/* Again, since they must be no older than the numbers of rows. */
static bool read_chunk_offsets(int fd, struct record_header *header)
{
    uint32_t rows[TABLE_COUNT];
    for (int id = 0; id < TABLE_COUNT; id++)
        rows[id] = header->tables[id].rows;
    bool is_read =
        read_exactly(fd, header->tables, sizeof header->tables,
                     registry_header_offset(fd) + offsetof(struct record_header, tables));
    for (int id = 0; id < TABLE_COUNT; id++)
        header->tables[id].rows = rows[id];
    return is_read;
}

static enum record_status copy_header(struct source source, struct record *copy)
{
    if (source.record) {
        copy_words(copy->header, source.record->header, sizeof *copy->header);
        return RECORD_OK;
    }
    enum record_status status = record_read_header(source.fd, copy->header);
    bool detached = status == RECORD_OK && copy->header->shortfalls[SHORTFALL_PRIVATE_RECORD];
    if (status != RECORD_OK || detached)
        return detached ? RECORD_DETACHED : status;
    return read_chunk_offsets(source.fd, copy->header) ? RECORD_OK : RECORD_DAMAGED;
}

static enum record_status copy_table(struct source source, struct record *copy, enum table_id id)
{
    struct table *table = &copy->tables[id];
    const struct extent *extent = &copy->header->tables[id];
    table->rows = extent->rows;
    if (table->rows > table_max_rows(id) || table->rows > table_chunk_start(table, MAX_CHUNKS))
        return RECORD_DAMAGED;
    for (uint32_t chunk = 0; table_chunk_start(table, chunk) < table->rows; chunk++) {
        int64_t end = smaller(table_chunk_start(table, chunk + 1), table->rows);
        size_t bytes = (size_t)(end - table_chunk_start(table, chunk)) * table->row_bytes;
        if (!table_reserve_chunk(copy, id, chunk))
            return RECORD_NO_MEMORY;
        if (source.record)
            copy_words(table->chunks[chunk], source.record->tables[id].chunks[chunk], bytes);
        else if (!read_exactly(source.fd, table->chunks[chunk], bytes,
                               extent->chunk_offsets[chunk]))
            return RECORD_DAMAGED;
    }
    return RECORD_OK;
}

static enum record_status copy_tables(struct source source, struct record *copy,
                                      enum table_id first, enum table_id end)
{
    enum record_status status = RECORD_OK;
    for (enum table_id id = first; id < end && status == RECORD_OK; id++)
        status = copy_table(source, copy, id);
    return status;
}

static int64_t read_sequence(struct source source)
{
    int64_t sequence = 0;
    if (source.record)
        return shared_read(&source.record->header->sequence);
    read_exactly(source.fd, &sequence, sizeof sequence,
                 registry_header_offset(source.fd) + offsetof(struct record_header, sequence));
    return sequence;
}

/* Writers are never held up, so a copy may catch them in motion. Then it is taken again. */
static enum record_status copy_counts(struct source source, struct record *copy, bool locked)
{
    enum record_status status = RECORD_OK;
    bool steady = false;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int64_t sequence = read_sequence(source);
        status = copy_header(source, copy);
        if (status == RECORD_OK)
            status = copy_tables(source, copy, 0, (enum table_id)FIRST_SITE_TABLE);
        if (status != RECORD_OK)
            return status;
        steady = locked || (sequence % 2 == 0 && read_sequence(source) == sequence);
        status = record_vet(copy, steady) ? RECORD_OK : RECORD_DAMAGED;
        struct tally totals = status == RECORD_OK ? ledger_totals(copy) : (struct tally){0};
        if (steady && (status != RECORD_OK || ledger_agrees(copy, &totals)))
            break;
        SYS(sched_yield);
    }
    if (status == RECORD_OK && !steady)
        record_note(copy, SHORTFALL_READ_IN_MOTION);
    return status;
}

static enum record_status take_copy(struct source source, struct record *locked,
                                    struct record **copy)
{
    *copy = record_create(-1, NULL);
    if (!*copy)
        return RECORD_NO_MEMORY;
    (*copy)->lacks_sites = source.part == RECORD_WITHOUT_SITES;
    if (locked)
        record_lock(locked);
    enum record_status status = copy_counts(source, *copy, locked != NULL);
    if (locked)
        record_unlock(locked);
    /* These can be large, and their rows are only ever added. */
    if (status == RECORD_OK && source.part == RECORD_WHOLE)
        status = copy_tables(source, *copy, (enum table_id)FIRST_SITE_TABLE, TABLE_COUNT);
    if (status != RECORD_OK) {
        record_destroy(*copy);
        *copy = NULL;
    }
    return status;
}

enum record_status record_copy(struct record *record, bool may_lock, struct record **copy)
{
    return take_copy((struct source){.record = record}, may_lock ? record : NULL, copy);
}

enum record_status record_copy_file(int fd, enum record_part part, struct record **copy)
{
    return take_copy((struct source){.fd = fd, .part = part}, NULL, copy);
}
