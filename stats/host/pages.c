#include "stats/host/pages.h"

#include "stats/host/range.h"
#include "stats/strings.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

enum { PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, LEAST_SPARSE_BYTES = 64 * KIB };
enum { HUGE_PAGE_BYTES = 2 * MIB };

struct mapping {
    _Atomic uintptr_t start;
    _Atomic size_t bytes;
};

/* A page of the list of mappings. */
static struct sheet {
    struct mapping mappings[PAGE_BYTES / sizeof(struct mapping) - 1];
    struct sheet *_Atomic next;
} first_sheet;

static _Atomic bool stays_unlocked;
static bool prefers_huge;

void pages_stay_unlocked(void)
{
    stays_unlocked = true;
}

#define FAR_BYTES ((size_t)(256 * GIB))
static uintptr_t far_start;

void pages_keep_away_from(uintptr_t landmark)
{
    far_start = landmark > 2 * FAR_BYTES ? kernel_page_of(landmark - FAR_BYTES) : 0;
}

/* Where the hint is taken already, the kernel chooses as usual. */
uintptr_t pages_hint(size_t bytes)
{
    static _Atomic size_t hinted_bytes;
    size_t offset = atomic_fetch_add(&hinted_bytes, in_kernel_pages(bytes)) % (FAR_BYTES / 2);
    return far_start ? far_start + offset : 0;
}

/* Returns -errno on failure. */
static long map_near(uintptr_t hint, size_t bytes)
{
    if (likely(!stays_unlocked))
        return SYS(mmap, hint, bytes, PROT_READ | PROT_WRITE, PRIVATE, -1, 0);
    /* A mapping that grows keeps its flags. */
    long seed = SYS(mmap, NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, PRIVATE, -1, 0);
    if (seed < 0)
        return seed;
    SYS(munlock, seed, PAGE_BYTES);
    long start = SYS(mremap, seed, PAGE_BYTES, bytes, MREMAP_MAYMOVE);
    if (start < 0)
        SYS(munmap, seed, PAGE_BYTES);
    return start;
}

void *pages_map_unlisted(size_t bytes, size_t alignment)
{
    bytes = in_kernel_pages(bytes);
    long start = map_near(alignment > kernel_page_bytes() ? 0 : pages_hint(bytes), bytes);
    if (start >= 0 && (size_t)start % alignment != 0) {
        size_t slack_bytes = alignment - kernel_page_bytes();
        SYS(munmap, start, bytes);
        long outer = map_near(0, bytes + slack_bytes);
        start = outer < 0 ? outer : (long)round_up((size_t)outer, alignment);
        if (start > outer)
            SYS(munmap, outer, start - outer);
        if (start >= 0 && (size_t)(start - outer) < slack_bytes)
            SYS(munmap, (size_t)start + bytes, slack_bytes - (size_t)(start - outer));
    }
    return start < 0 ? NULL : (void *)start;
}

static struct sheet *sheet_after(struct sheet *sheet)
{
    struct sheet *fresh = sheet->next ? NULL : pages_map_unlisted(PAGE_BYTES, PAGE_BYTES);
    if (fresh) {
        struct sheet *none = NULL;
        fresh->mappings[0] = (struct mapping){(uintptr_t)fresh, kernel_page_bytes()};
        if (!atomic_compare_exchange_strong(&sheet->next, &none, fresh))
            SYS(munmap, fresh, PAGE_BYTES);
    }
    return sheet->next;
}

/* One that cannot be listed still works. */
static void remember(uintptr_t start, size_t bytes)
{
    for (struct sheet *sheet = &first_sheet; sheet; sheet = sheet_after(sheet)) {
        for (size_t i = 0; i < COUNT_OF(sheet->mappings); i++) {
            struct mapping *mapping = &sheet->mappings[i];
            uintptr_t vacant = 0;
            if (!mapping->start &&
                atomic_compare_exchange_strong(&mapping->start, &vacant, start)) {
                mapping->bytes = in_kernel_pages(bytes);
                return;
            }
        }
    }
}

static void forget(uintptr_t start)
{
    for (struct sheet *sheet = &first_sheet; sheet; sheet = sheet->next) {
        for (size_t i = 0; i < COUNT_OF(sheet->mappings); i++) {
            if (sheet->mappings[i].start == start) {
                sheet->mappings[i].bytes = 0;
                sheet->mappings[i].start = 0;
                return;
            }
        }
    }
}

void *pages_map_aligned(size_t bytes, size_t alignment)
{
    void *pages = pages_map_unlisted(bytes, alignment);
    if (!pages)
        return NULL;
    /* The tables are sparse, and neighbours merge: one touched byte must not cost a huge page. */
    if (bytes >= LEAST_SPARSE_BYTES)
        SYS(madvise, pages, bytes, MADV_NOHUGEPAGE);
    remember((uintptr_t)pages, bytes);
    return pages;
}

void *pages_map(size_t bytes)
{
    return pages_map_aligned(bytes, PAGE_BYTES);
}

void pages_prefer_huge(void)
{
    prefers_huge = true;
}

void *pages_map_dense(size_t bytes)
{
    bool is_huge = prefers_huge && bytes >= HUGE_PAGE_BYTES;
    void *pages = pages_map_aligned(bytes, is_huge ? HUGE_PAGE_BYTES : PAGE_BYTES);
    if (pages && is_huge)
        SYS(madvise, pages, bytes, MADV_HUGEPAGE);
    return pages;
}

void pages_fill(void *pages, size_t bytes)
{
    enum { POPULATE_WRITE = 23 }; /* from Linux 5.14 */
    if (bytes > PAGE_BYTES && SYS(madvise, pages, bytes, POPULATE_WRITE) == 0)
        return;
    for (size_t at = 0; at < bytes; at += PAGE_BYTES)
        ((volatile char *)pages)[at] = 0;
}

void pages_unmap(void *pages, size_t bytes)
{
    if (!pages)
        return;
    forget((uintptr_t)pages);
    SYS(munmap, pages, bytes);
}

void pages_unmap_all(void)
{
    /* Each later sheet lists itself first. */
    for (struct sheet *sheet = &first_sheet, *following; sheet; sheet = following) {
        following = atomic_exchange(&sheet->next, NULL);
        for (size_t i = COUNT_OF(sheet->mappings); i-- > 0;) {
            uintptr_t start = sheet->mappings[i].start;
            size_t bytes = atomic_exchange(&sheet->mappings[i].bytes, 0);
            if (start && bytes)
                SYS(munmap, start, bytes);
        }
    }
}

/* Locked pages stay, and a filter may forbid the call. */
void pages_clear(void *pages, size_t bytes)
{
    if (SYS(madvise, pages, bytes, MADV_DONTNEED) == 0)
        return;
    for (char *page = pages; page < (char *)pages + bytes; page += PAGE_BYTES)
        if (!is_all_zero(page, PAGE_BYTES))
            memset(page, 0, PAGE_BYTES);
}

void pages_visit(void (*visit)(void *context, uintptr_t start, size_t bytes), void *context)
{
    for (const struct sheet *sheet = &first_sheet; sheet; sheet = sheet->next) {
        for (size_t i = 0; i < COUNT_OF(sheet->mappings); i++) {
            uintptr_t start = sheet->mappings[i].start;
            size_t bytes = sheet->mappings[i].bytes;
            if (start && bytes)
                visit(context, start, bytes);
        }
    }
}
