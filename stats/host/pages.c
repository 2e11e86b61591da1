#include "stats/host/pages.h"

#include "stats/host/sys.h"

#include <stdatomic.h>
#include <sys/mman.h>

/* A mapping past this many still works; it is only missing from pages_visit. */
enum { MAX_MAPPINGS = 1 << 15 };

static struct mapping {
    _Atomic uintptr_t start;
    _Atomic size_t bytes;
} mappings[MAX_MAPPINGS];
static _Atomic size_t mappings_used;

static void remember(uintptr_t start, size_t bytes)
{
    for (size_t i = 0; i < MAX_MAPPINGS; i++) {
        uintptr_t vacant = 0;
        if (mappings[i].start ||
            !atomic_compare_exchange_strong(&mappings[i].start, &vacant, start))
            continue;
        mappings[i].bytes = round_up(bytes, PAGE_BYTES);
        size_t used = mappings_used;
        while (used <= i && !atomic_compare_exchange_weak(&mappings_used, &used, i + 1))
            continue;
        return;
    }
}

static void forget(uintptr_t start)
{
    for (size_t i = mappings_used; i-- > 0;) {
        if (mappings[i].start == start) {
            mappings[i].bytes = 0;
            mappings[i].start = 0;
            return;
        }
    }
}

void *pages_map(size_t bytes)
{
    long start = SYS(mmap, NULL, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start < 0)
        return NULL;
    /* The tables are sparse: one touched byte must not cost a huge page. */
    if (bytes >= 2 * MIB)
        SYS(madvise, start, bytes, MADV_NOHUGEPAGE);
    remember((uintptr_t)start, bytes);
    return (void *)start;
}

void pages_unmap(void *pages, size_t bytes)
{
    if (!pages)
        return;
    forget((uintptr_t)pages);
    SYS(munmap, pages, bytes);
}

void pages_visit(void (*visit)(void *context, uintptr_t start, size_t bytes), void *context)
{
    for (size_t i = 0; i < mappings_used; i++) {
        uintptr_t start = mappings[i].start;
        size_t bytes = mappings[i].bytes;
        if (start && bytes)
            visit(context, start, bytes);
    }
}
