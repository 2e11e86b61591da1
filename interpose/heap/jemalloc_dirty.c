#include "interpose/heap/jemalloc_dirty.h"

#include "interpose/heap/jemalloc_calls.h"
#include "interpose/heap/jemalloc_host.h"
#include "interpose/heap/jemalloc_pages.h"
#include "interpose/platform/linkage.h"
#include "stats/host/lock.h"
#include "stats/host/shared.h"
#include "stats/text/writer.h"

enum { LEAST_BOUND_BYTES = 4 * MIB, BOUND_WITHOUT_REUSE_BYTES = 512 * KIB };

WIPED_ON_FORK static struct lock dirty_lock;

static struct {
    /* Each arena's count of its pages that hold blocks. They come into use in order. */
    const size_t *active_pages[MOST_JEMALLOC_ARENAS];
    size_t known_arenas;
    int64_t largest_freed_bytes;
    int64_t purged_bytes;       /* by the last purge */
    int64_t taken_before_bytes; /* in all, by then */
    int64_t regretted_bytes;    /* purged, and then needed again */
} dirty;

static int64_t active_bytes(void)
{
    size_t pages = 0;
    for (size_t i = 0; i < dirty.known_arenas; i++)
        pages += shared_read(dirty.active_pages[i]);
    return (int64_t)(pages * jemalloc_host.page_bytes);
}

static void find_new_arenas(void)
{
    for (; dirty.known_arenas < jemalloc_host.arenas; dirty.known_arenas++) {
        char name[48];
        size_t bytes = sizeof *dirty.active_pages;
        struct writer out = writer_to_text(name, sizeof name);
        write_format(&out, "experimental.arenas.%ld.pactivep", (int64_t)dirty.known_arenas);
        if (jemalloc_mallctl(name, (void *)&dirty.active_pages[dirty.known_arenas], &bytes, NULL,
                             0))
            return;
    }
}

static int64_t regretted_bytes(struct chunk_totals totals)
{
    return dirty.regretted_bytes +
           smaller(totals.ever_taken_bytes - dirty.taken_before_bytes, dirty.purged_bytes);
}

/* A heap that swings, as under a collector, earns more room, but never more than it has in use. So
 * does a loop around one large block, up to twice that block, as with glibc. */
static bool is_past_bound(bool expects_reuse)
{
    struct chunk_totals totals = jemalloc_pages_totals();
    int64_t active = active_bytes();
    int64_t earned = smaller(active / 8 + regretted_bytes(totals),
                             larger(active, 2 * shared_read(&dirty.largest_freed_bytes)));
    return totals.held_bytes - active >
           (expects_reuse ? LEAST_BOUND_BYTES + earned : BOUND_WITHOUT_REUSE_BYTES);
}

bool jemalloc_purge(void)
{
    int64_t held_bytes = jemalloc_pages_totals().held_bytes;
    jemalloc_command(OF_ALL_ARENAS("arena", "purge"));
    return jemalloc_pages_totals().held_bytes < held_bytes;
}

void jemalloc_bound_dirty_pages(size_t freed_bytes, bool expects_reuse)
{
    threads_raise(&dirty.largest_freed_bytes, (int64_t)freed_bytes);
    if (!lock_try(&dirty_lock))
        return;
    if (is_past_bound(expects_reuse))
        find_new_arenas();
    /* Other threads do not wait for the lock, and may have freed more meanwhile. */
    for (int round = 0; round < 4 && is_past_bound(expects_reuse); round++) {
        struct chunk_totals before = jemalloc_pages_totals();
        dirty.regretted_bytes = regretted_bytes(before);
        dirty.taken_before_bytes = before.ever_taken_bytes;
        dirty.purged_bytes = before.held_bytes - active_bytes();
        jemalloc_purge();
    }
    lock_release(&dirty_lock);
}
