#include "interpose/mapped/own_rss.h"

#include "interpose/heap/own_record.h"
#include "interpose/heap/stamp_pool.h"
#include "interpose/platform/descriptors.h"
#include "interpose/platform/page_map.h"
#include "stats/count/own_rss.h"
#include "stats/host/pages.h"
#include "stats/host/procfs.h"

/* The linker's names for the ends of this library's zeroed data. */
INTERNAL extern const char __bss_start[];
INTERNAL extern const char _end[];

static int64_t shared_record_bytes(void)
{
    return (int64_t)own_record->backing.committed_bytes;
}

/* The stamps come and go with the heap. All else of heaptally's only grows, and slowly. */
static void tally(struct stored_own_rss *own)
{
    struct stamp_pool_size stamps = stamp_pool_size();
    own->tallied_bytes = shared_record_bytes() + stamps.bytes;
    own->most_tallied_bytes =
        larger(own->most_tallied_bytes, shared_record_bytes() + stamps.most_bytes);
}

static void read_into(void *reading)
{
    *(struct rss_reading *)reading = procfs_read_rss(0);
}

int64_t own_rss_read(void)
{
    struct rss_reading now = {0};
    descriptors_apart(read_into, &now);
    if (own_record && now.rss_bytes > 0) {
        tally(&own_record->header->own_rss);
        own_rss_observe(&own_record->header->own_rss, now);
    }
    return now.rss_bytes;
}

struct weighing {
    struct page_map pages;
    int64_t bytes;
};

static void weigh(void *context, uintptr_t start, size_t bytes)
{
    struct weighing *weighing = context;
    for (uintptr_t at = start; at < start + bytes; at += PAGE_BYTES)
        if (page_map_state(&weighing->pages, at, start + bytes) == PAGE_RESIDENT &&
            weighing->pages.count > 0)
            weighing->bytes += PAGE_BYTES;
}

void own_rss_before_dump(void)
{
    struct weighing weighing = {.bytes = shared_record_bytes()};
    page_map_open(&weighing.pages);
    if (weighing.pages.is_usable) {
        weigh(&weighing, (uintptr_t)__bss_start, (uintptr_t)_end - (uintptr_t)__bss_start);
        pages_visit(weigh, &weighing);
    }
    page_map_close(&weighing.pages);
    struct stored_own_rss *own = &own_record->header->own_rss;
    lock_take(&own_record->lock);
    own_rss_read();
    if (weighing.pages.is_usable)
        own->untallied_bytes = weighing.bytes - own->tallied_bytes;
    own->is_dumping = true;
    lock_release(&own_record->lock);
}

void own_rss_after_dump(void)
{
    struct stored_own_rss *own = &own_record->header->own_rss;
    int64_t max_rss_bytes = procfs_read_rss(0).max_rss_bytes;
    lock_take(&own_record->lock);
    own->max_rss_bytes = larger(own->max_rss_bytes, max_rss_bytes);
    own->is_dumping = false;
    lock_release(&own_record->lock);
}
