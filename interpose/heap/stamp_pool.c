#include "interpose/heap/stamp_pool.h"

#include "interpose/platform/linkage.h"
#include "stats/host/pages.h"
#include "stats/host/range.h"

#include <string.h>
#include <sys/mman.h>

enum {
    LINE_BYTES = STAMP_ARRAY_ALIGNMENT,
    PAGE_LINES = PAGE_BYTES / LINE_BYTES,
    CHUNK_BYTES = STAMP_CHUNK_BYTES,
    MOST_CHUNKS_AT_ONCE = 16,
    THREAD_GROUPS = 8,
    MOST_IDLE_PAGES = 32, /* stay resident, for a heap that turns pages over; or up to twice that */
};

/* A page of arrays of one length. A chunk begins with these, one for each of its pages. */
struct pool_page {
    uint64_t vacancies; /* a bit for each array */
    struct pool_page *next;
    struct pool_page **link; /* what points here */
    uint16_t lines;          /* of an array; 0 if the page is neither in use nor idle */
    uint8_t group;
    bool is_idle;
    uint32_t pool_number;
};

enum { HEADING_BYTES = CHUNK_BYTES / PAGE_BYTES * sizeof(struct pool_page) };

WIPED_ON_FORK static struct {
    uint32_t number;
    struct pool_page *with_room[THREAD_GROUPS][PAGE_LINES + 1]; /* by lines */
    struct pool_page *idle;
    struct pool_page *returned; /* to the kernel */
    size_t idle_count;
    uintptr_t fresh; /* pages that were never used, up to fresh_end */
    uintptr_t fresh_end;
    size_t chunks;
    size_t used_bytes;
    int64_t resident_pages; /* shared, as is the next */
    int64_t most_resident_pages;
} pool;

static size_t chunk_spacing_bytes;

void stamp_pool_boot(bool with_births)
{
    chunk_spacing_bytes = with_births ? 3 * CHUNK_BYTES : CHUNK_BYTES;
}

static struct pool_page *page_holding(uintptr_t address)
{
    return (struct pool_page *)(address - address % CHUNK_BYTES) +
           address % CHUNK_BYTES / PAGE_BYTES;
}

static uintptr_t start_of(const struct pool_page *page)
{
    uintptr_t offset = (uintptr_t)page % CHUNK_BYTES;
    return (uintptr_t)page - offset + offset / sizeof *page * PAGE_BYTES;
}

static uint64_t all_vacant(const struct pool_page *page)
{
    return UINT64_MAX >> (64 - PAGE_LINES / page->lines);
}

static void link_into(struct pool_page **list, struct pool_page *page)
{
    page->next = *list;
    page->link = list;
    if (*list)
        (*list)->link = &page->next;
    *list = page;
}

static struct pool_page *unlinked(struct pool_page *page)
{
    *page->link = page->next;
    if (page->next)
        page->next->link = page->link;
    return page;
}

static bool map_chunks(void)
{
    static uint32_t pools;
    size_t chunks = (size_t)smaller((int64_t)pool.chunks / 8 + 1, MOST_CHUNKS_AT_ONCE);
    void *memory = pages_map_aligned(chunks * chunk_spacing_bytes + PAGE_BYTES, CHUNK_BYTES);
    if (!memory)
        return false;
    pool.number = pool.number ? pool.number : ++pools;
    pool.chunks += chunks;
    pool.fresh = (uintptr_t)memory;
    pool.fresh_end = pool.fresh + chunks * chunk_spacing_bytes;
    return true;
}

static struct pool_page *absent_page(void)
{
    if (!pool.returned && pool.fresh == pool.fresh_end && !map_chunks())
        return NULL;
    threads_raise(&pool.most_resident_pages, threads_add(&pool.resident_pages, 1));
    if (pool.returned)
        return unlinked(pool.returned);
    uintptr_t page = pool.fresh + (pool.fresh % CHUNK_BYTES ? 0 : HEADING_BYTES);
    pool.fresh = page + PAGE_BYTES;
    if (pool.fresh % CHUNK_BYTES == 0)
        pool.fresh += chunk_spacing_bytes - CHUNK_BYTES;
    return page_holding(page);
}

static void make_idle(struct pool_page *page)
{
    page->is_idle = true;
    pool.idle_count++;
    link_into(&pool.idle, page);
}

static struct pool_page *woken(struct pool_page *page)
{
    page->is_idle = false;
    pool.idle_count--;
    return unlinked(page);
}

void stamp_pool_prefault(size_t bytes)
{
    for (struct pool_page *page; pool.idle_count < bytes / PAGE_BYTES && (page = absent_page());) {
        stamp_word *words = memset((void *)start_of(page), 0, PAGE_BYTES);
        if (chunk_spacing_bytes > CHUNK_BYTES)
            memset(stamp_birth_ns(words), 0, 2 * (size_t)PAGE_BYTES);
        make_idle(page);
    }
}

/* A processor fetches the lines near one that it needs, and so would take them from another that is
 * writing there. So threads take their arrays from different pages, as far as there are groups. */
static uint8_t own_group(void)
{
    static _Thread_local uint32_t number;
    static uint32_t threads;
    number = number ? number : ++threads;
    return number % THREAD_GROUPS;
}

void *stamp_pool_take(size_t bytes)
{
    uint8_t group = own_group();
    uint16_t lines = (uint16_t)(round_up(bytes, LINE_BYTES) / LINE_BYTES);
    struct pool_page *page = pool.with_room[group][lines];
    if (!page) {
        if (!(page = pool.idle ? woken(pool.idle) : absent_page()))
            return NULL;
        *page = (struct pool_page){.lines = lines, .group = group, .pool_number = pool.number};
        page->vacancies = all_vacant(page);
        link_into(&pool.with_room[group][lines], page);
    }
    shared_write(&pool.used_bytes, pool.used_bytes + (size_t)lines * LINE_BYTES);
    size_t index = (size_t)__builtin_ctzl(page->vacancies);
    page->vacancies &= page->vacancies - 1;
    if (!page->vacancies)
        unlinked(page);
    /* A write comes first, since a read of a new page would fault twice. */
    return memset((void *)(start_of(page) + index * lines * LINE_BYTES), 0, bytes);
}

size_t stamp_pool_used_bytes(void)
{
    return shared_read(&pool.used_bytes);
}

static bool is_idle(const struct pool_page *page)
{
    return (uintptr_t)page % CHUNK_BYTES < HEADING_BYTES && page->is_idle;
}

/* Whether nothing that shares this page of the kernel's is wanted. */
static bool is_unwanted(uintptr_t start)
{
    for (uintptr_t at = start; at < start + kernel_page_bytes(); at += PAGE_BYTES)
        if (at % CHUNK_BYTES < HEADING_BYTES || page_holding(at)->lines ||
            page_holding(at)->is_idle)
            return false;
    return true;
}

static void release(uintptr_t from, uintptr_t to)
{
    uintptr_t start =
        is_unwanted(kernel_page_of(from)) ? kernel_page_of(from) : in_kernel_pages(from);
    uintptr_t end = is_unwanted(kernel_page_of(to - 1)) ? in_kernel_pages(to) : kernel_page_of(to);
    if (start >= end)
        return;
    SYS(madvise, start, end - start, MADV_DONTNEED);
    if (chunk_spacing_bytes > CHUNK_BYTES)
        SYS(madvise, stamp_birth_ns((stamp_word *)start), 2 * (end - start), MADV_DONTNEED);
}

/* Neighbours go in one call. */
static void return_idle_pages(void)
{
    while (pool.idle_count > MOST_IDLE_PAGES) {
        struct pool_page *first = pool.idle;
        size_t bytes = 0;
        while (is_idle(first - 1)) /* a chunk's own page is never idle */
            first--;
        for (struct pool_page *page = first; is_idle(page); page++, bytes += PAGE_BYTES) {
            page->lines = 0;
            link_into(&pool.returned, woken(page));
        }
        threads_add(&pool.resident_pages, -(int64_t)(bytes / PAGE_BYTES));
        release(start_of(first), start_of(first) + bytes);
    }
}

void stamp_pool_give_back(void *array)
{
    struct pool_page *page = page_holding((uintptr_t)array);
    if (page->pool_number != pool.number)
        return;
    shared_write(&pool.used_bytes, pool.used_bytes - (size_t)page->lines * LINE_BYTES);
    if (!page->vacancies)
        link_into(&pool.with_room[page->group][page->lines], page);
    page->vacancies |= UINT64_C(1) << (uintptr_t)array % PAGE_BYTES / LINE_BYTES / page->lines;
    if (page->vacancies != all_vacant(page))
        return;
    make_idle(unlinked(page));
    if (pool.idle_count >= 2 * MOST_IDLE_PAGES)
        return_idle_pages();
}

struct stamp_pool_size stamp_pool_size(void)
{
    int64_t page_bytes = (int64_t)(PAGE_BYTES * (chunk_spacing_bytes / CHUNK_BYTES));
    int64_t pages = shared_read(&pool.resident_pages);
    return (struct stamp_pool_size){pages * page_bytes,
                                    shared_swap(&pool.most_resident_pages, pages) * page_bytes};
}
