/* mallinfo and malloc_trim, which would otherwise speak of glibc's empty heap. */
#include "interpose/heap/allocator.h"
#include "interpose/heap/jemalloc.h"
#include "interpose/loader/next.h"
#include "interpose/shim.h"

/* 4096 is jemalloc's number for all arenas. */
#define OF_ALL_ARENAS(prefix, suffix) prefix ".4096." suffix

static size_t statistic(const char *name)
{
    size_t value = 0;
    size_t bytes = sizeof value;
    jemalloc_mallctl(name, &value, &bytes, NULL, 0);
    return value;
}

static void refresh_statistics(void)
{
    uint64_t epoch = 1;
    struct thread *thread = shim_enter();
    if (thread) {
        cache_flush(&thread->cache);
        shim_leave(thread);
    }
    jemalloc_mallctl("thread.tcache.flush", NULL, NULL, NULL, 0);
    jemalloc_mallctl("epoch", NULL, NULL, &epoch, sizeof epoch);
}

static size_t releasable_bytes(void)
{
    return statistic(OF_ALL_ARENAS("stats.arenas", "pdirty")) * PAGE_BYTES;
}

EXPORTED struct mallinfo2 mallinfo2(void)
{
    shim_boot();
    if (!allocator.is_jemalloc)
        return next.mallinfo2();
    refresh_statistics();
    struct mallinfo2 info = {.uordblks = statistic("stats.allocated"),
                             .keepcost = releasable_bytes()};
    info.arena = statistic("stats.active") + info.keepcost;
    info.fordblks = info.arena > info.uordblks ? info.arena - info.uordblks : 0;
    return info;
}

EXPORTED struct mallinfo mallinfo(void)
{
    struct mallinfo2 info = mallinfo2();
    return (struct mallinfo){(int)info.arena,   (int)info.ordblks,  (int)info.smblks,
                             (int)info.hblks,   (int)info.hblkhd,   (int)info.usmblks,
                             (int)info.fsmblks, (int)info.uordblks, (int)info.fordblks,
                             (int)info.keepcost};
}

EXPORTED int malloc_trim(size_t padding)
{
    shim_boot();
    if (!allocator.is_jemalloc)
        return next.malloc_trim(padding);
    refresh_statistics();
    bool releases = releasable_bytes() > 0;
    jemalloc_mallctl(OF_ALL_ARENAS("arena", "purge"), NULL, NULL, NULL, 0);
    return releases;
}
