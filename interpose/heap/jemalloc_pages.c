#include "interpose/heap/jemalloc_pages.h"

#include "interpose/heap/stamp_table.h"
#include "stats/host/pages.h"

enum {
    CHUNK_PAGES = CHUNK_BYTES / PAGE_BYTES,
    LEAST_LARGE_RUN_BYTES = CHUNK_BYTES / 16,
    ROOM_CLASSES = 11, /* by the width in bits of a number of pages */
    /* Each stretch of neighbouring chunks is a mapping, of which a process has about 65,000. */
    MOST_MAPPINGS = 4096,
};

/* It outlives its memory, for when the same address is mapped again. */
struct chunk {
    uintptr_t start;
    enum { UNMAPPED, OF_BLOCKS, OF_METADATA } use;
    size_t longest_free_pages;
    uint64_t taken[CHUNK_PAGES / 64];
    struct chunk *next; /* with as much room */
    struct chunk **link;
    const struct chunk *older;
};

static struct {
    struct lock lock;
    struct number_map by_address; /* of their last bytes */
    const struct chunk *newest;
    struct chunk *by_room[ROOM_CLASSES];
    struct chunk_totals totals;
    int64_t mappings;
    struct scratch memory;
} chunks;

static struct chunk *chunk_at(uintptr_t address)
{
    return (struct chunk *)map_get(&chunks.by_address, address | (CHUNK_BYTES - 1));
}

bool jemalloc_owns(const void *address)
{
    const struct chunk *chunk = chunk_at((uintptr_t)address);
    return chunk && shared_read(&chunk->use) == OF_BLOCKS;
}

/* The first page from `page` on that is so, or CHUNK_PAGES. */
static size_t find_page(const struct chunk *chunk, size_t page, bool is_taken)
{
    for (; page < CHUNK_PAGES; page = round_up(page + 1, 64)) {
        uint64_t word = chunk->taken[page / 64];
        if ((word = (is_taken ? word : ~word) >> page % 64))
            return page + (size_t)__builtin_ctzl(word);
    }
    return CHUNK_PAGES;
}

/* Of page numbers. It is empty if there is none. */
static struct range free_run_from(const struct chunk *chunk, size_t page)
{
    size_t start = find_page(chunk, page, false);
    return (struct range){start, find_page(chunk, start, true)};
}

static size_t room_class(size_t pages)
{
    return pages ? 64 - (size_t)__builtin_clzl(pages) : 0;
}

static void unlist(struct chunk *chunk)
{
    if (chunk->link && (*chunk->link = chunk->next))
        chunk->next->link = chunk->link;
    chunk->link = NULL;
}

static void list_by_room(struct chunk *chunk)
{
    size_t longest = 0;
    for (struct range run = {0}; (run = free_run_from(chunk, run.end)).start < CHUNK_PAGES;)
        longest = higher(longest, run.end - run.start);
    struct chunk **list = &chunks.by_room[room_class(longest)];
    chunk->longest_free_pages = longest;
    unlist(chunk);
    if ((chunk->next = *list))
        chunk->next->link = &chunk->next;
    chunk->link = list;
    *list = chunk;
}

static void add_to(int64_t *total, int64_t bytes)
{
    *(volatile int64_t *)total += bytes; /* readers take no lock */
}

/* The part of `pages` that lies in the chunk where they start. */
static struct range first_part(struct range pages)
{
    return (struct range){pages.start, lower(round_up(pages.start + 1, CHUNK_BYTES), pages.end)};
}

static void mark(struct chunk *chunk, struct range part, bool is_taken)
{
    size_t end = (part.end - chunk->start) / PAGE_BYTES;
    for (size_t page = (part.start - chunk->start) / PAGE_BYTES, stop; page < end; page = stop) {
        stop = lower(round_up(page + 1, 64), end);
        chunk->taken[page / 64] ^= UINT64_MAX >> (64 - (stop - page)) << page % 64;
    }
    int64_t bytes = (int64_t)(part.end - part.start);
    add_to(&chunks.totals.held_bytes, is_taken ? bytes : -bytes);
    add_to(&chunks.totals.ever_taken_bytes, is_taken ? bytes : 0);
    list_by_room(chunk);
}

static void take(struct range pages)
{
    for (; pages.start < pages.end; pages.start = first_part(pages).end)
        mark(chunk_at(pages.start), first_part(pages), true);
}

/* What mapping this chunk adds to the number of mappings. */
static int64_t mappings_added_by(uintptr_t start)
{
    return 1 - jemalloc_owns((void *)(start - 1)) - jemalloc_owns((void *)(start + CHUNK_BYTES));
}

static bool describe_chunk(uintptr_t start)
{
    if (chunk_at(start))
        return true;
    struct chunk *chunk = scratch_take(&chunks.memory, 1, sizeof *chunk);
    if (!chunk)
        return false;
    *chunk = (struct chunk){.start = start, .older = chunks.newest};
    shared_write(&chunks.newest, chunk);
    return map_put(&chunks.by_address, start + CHUNK_BYTES - 1, (uintptr_t)chunk);
}

/* Returns 0 without memory. */
static uintptr_t map_chunks(size_t bytes, size_t alignment, bool is_metadata)
{
    bytes = round_up(bytes, CHUNK_BYTES);
    uintptr_t start = (uintptr_t)pages_map_unlisted(bytes, higher(alignment, CHUNK_BYTES));
    if (!start)
        return 0;
    for (uintptr_t at = start; at < start + bytes; at += CHUNK_BYTES) {
        if (!describe_chunk(at)) {
            SYS(munmap, start, bytes);
            return 0;
        }
    }
    for (uintptr_t at = start; at < start + bytes; at += CHUNK_BYTES) {
        chunks.mappings += is_metadata ? 0 : mappings_added_by(at);
        shared_write(&chunk_at(at)->use, is_metadata ? OF_METADATA : OF_BLOCKS);
    }
    add_to(&chunks.totals.mapped_bytes, (int64_t)bytes);
    return start;
}

/* In a chunk that has little more room than that. 0 if there is none. */
static uintptr_t find_room(size_t bytes, size_t page_bytes, size_t alignment)
{
    size_t pages = (bytes + alignment - page_bytes) / PAGE_BYTES;
    for (size_t room = room_class(pages); room < ROOM_CLASSES; room++) {
        const struct chunk *chunk = chunks.by_room[room];
        if (!chunk || chunk->longest_free_pages < pages)
            continue;
        struct range run = {0};
        while (run.end - run.start < pages)
            run = free_run_from(chunk, run.end);
        size_t first = bytes < LEAST_LARGE_RUN_BYTES ? run.start : run.end - pages;
        return round_up(chunk->start + first * PAGE_BYTES, alignment);
    }
    return 0;
}

/* A large run goes at the top of new chunks, and on into the room of the chunk above. The next are
 * mapped below, so that little address space lies unused between such runs. */
static uintptr_t grow(size_t bytes, size_t page_bytes, size_t alignment)
{
    uintptr_t start = map_chunks(bytes, alignment, false);
    if (!start || bytes < LEAST_LARGE_RUN_BYTES || alignment > page_bytes)
        return start;
    uintptr_t end = start + round_up(bytes, CHUNK_BYTES);
    if (jemalloc_owns((void *)end))
        end += find_page(chunk_at(end), 0, true) * PAGE_BYTES;
    return lower(end - bytes, start + CHUNK_BYTES - page_bytes);
}

void *jemalloc_pages_take(size_t bytes, size_t page_bytes, size_t alignment, bool (*may_grow)(void))
{
    alignment = higher(alignment, page_bytes);
    lock_take(&chunks.lock);
    uintptr_t start = find_room(bytes, page_bytes, alignment);
    if (start || ((!may_grow || may_grow()) && (start = grow(bytes, page_bytes, alignment))))
        take((struct range){start, start + bytes});
    lock_release(&chunks.lock);
    return (void *)start;
}

bool jemalloc_pages_take_at(struct range pages)
{
    size_t first = pages.start % CHUNK_BYTES / PAGE_BYTES;
    lock_take(&chunks.lock);
    bool are_free = jemalloc_owns((void *)pages.start) &&
                    find_page(chunk_at(pages.start), first, true) - first >=
                        (pages.end - pages.start) / PAGE_BYTES;
    if (are_free)
        take(pages);
    lock_release(&chunks.lock);
    return are_free;
}

void *jemalloc_pages_take_for_metadata(size_t bytes)
{
    lock_take(&chunks.lock);
    uintptr_t start = map_chunks(bytes, CHUNK_BYTES, true);
    lock_release(&chunks.lock);
    return (void *)start;
}

static void unmap_if_free(struct chunk *chunk)
{
    int64_t mappings = chunks.mappings - mappings_added_by(chunk->start);
    if (chunk->longest_free_pages < CHUNK_PAGES ||
        mappings > larger(chunks.mappings, MOST_MAPPINGS))
        return;
    stamp_table_drop_pages((struct range){chunk->start, chunk->start + CHUNK_BYTES});
    shared_write(&chunk->use, UNMAPPED); /* first, since the native allocator may get it at once */
    if (SYS(munmap, chunk->start, CHUNK_BYTES) < 0) {
        shared_write(&chunk->use, OF_BLOCKS);
        return;
    }
    unlist(chunk);
    chunks.mappings = mappings;
    add_to(&chunks.totals.mapped_bytes, -CHUNK_BYTES);
}

void jemalloc_pages_give_back(struct range pages)
{
    stamp_table_drop_pages(pages);
    pages_clear((void *)pages.start, pages.end - pages.start);
    lock_take(&chunks.lock);
    for (; pages.start < pages.end; pages.start = first_part(pages).end) {
        struct chunk *chunk = chunk_at(pages.start);
        if (chunk->use == OF_BLOCKS) {
            mark(chunk, first_part(pages), false);
            unmap_if_free(chunk);
        }
    }
    lock_release(&chunks.lock);
}

struct chunk_totals jemalloc_pages_totals(void)
{
    return (struct chunk_totals){shared_read(&chunks.totals.mapped_bytes),
                                 shared_read(&chunks.totals.held_bytes),
                                 shared_read(&chunks.totals.ever_taken_bytes)};
}

static size_t pages_up_to_last_taken(const struct chunk *chunk)
{
    for (size_t i = COUNT_OF(chunk->taken); i-- > 0;) {
        uint64_t word = chunk->taken[i];
        if (word)
            return 64 * i + room_class(word);
    }
    return 0;
}

void jemalloc_pages_visit(void (*visit)(void *context, struct range memory, bool is_metadata),
                          void *context)
{
    for (const struct chunk *chunk = shared_read(&chunks.newest); chunk; chunk = chunk->older) {
        if (shared_read(&chunk->use) == UNMAPPED)
            continue;
        uintptr_t border = chunk->start + pages_up_to_last_taken(chunk) * PAGE_BYTES;
        visit(context, (struct range){chunk->start, border}, false);
        visit(context, (struct range){border, chunk->start + CHUNK_BYTES}, true);
    }
}

void jemalloc_pages_lock(void)
{
    lock_take(&chunks.lock);
}

void jemalloc_pages_unlock(void)
{
    lock_release(&chunks.lock);
}
