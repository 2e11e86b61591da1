#include "interpose/scan/regions.h"

#include "interpose/mapped/mapped.h"
#include "interpose/platform/linkage.h"
#include "stats/host/lock.h"
#include "stats/host/number_map.h"
#include "stats/host/shared.h"
#include "stats/sort.h"

struct root_region {
    struct range span;
    int64_t registrations;
    uint64_t birth; /* of the mapping that it began in, or 0 */
    struct root_region *older;
};

WIPED_ON_FORK static struct lock lock;
static struct root_region *newest;
static struct number_map by_span;
static struct scratch memory;

static struct root_region *region_for(struct range span)
{
    uint64_t key = hash_fold(hash_fold(0, span.start), span.end) | 1;
    struct root_region *region;
    while ((region = (struct root_region *)map_get(&by_span, key)) &&
           (region->span.start != span.start || region->span.end != span.end))
        key += 2;
    if (region || !(region = scratch_take(&memory, 1, sizeof *region)))
        return region;
    *region = (struct root_region){span, .older = newest};
    shared_write(&newest, region);
    map_put(&by_span, key, (uintptr_t)region);
    return region;
}

void regions_register(struct range region)
{
    uint64_t birth = mapped_range_at(region.start).birth;
    lock_take(&lock);
    struct root_region *known = region_for(region);
    if (known) {
        known->registrations++;
        known->birth = birth;
    }
    lock_release(&lock);
}

void regions_unregister(struct range region)
{
    lock_take(&lock);
    struct root_region *known = region_for(region);
    if (known && known->registrations > 0)
        known->registrations--;
    lock_release(&lock);
}

bool regions_list(struct regions *regions, bool used, struct scratch *scratch)
{
    const struct root_region *first = shared_read(&newest);
    size_t count = 0;
    for (const struct root_region *region = first; region; region = region->older)
        count++;
    if (!LIST_RESERVE(regions->registered, scratch, count) ||
        !LIST_RESERVE(regions->withdrawn, scratch, count))
        return false;
    for (const struct root_region *region = first; region; region = region->older) {
        if (used && region->registrations > 0) {
            regions->registered.rows[regions->registered.count++] = region->span;
            continue;
        }
        struct mapped_range mapping = mapped_range_at(region->span.start);
        if (region->birth && mapping.birth == region->birth)
            regions->withdrawn.rows[regions->withdrawn.count++] =
                (struct range){region->span.start, lower(region->span.end, mapping.span.end)};
    }
    LIST_SORT(regions->withdrawn, by_address);
    return true;
}
