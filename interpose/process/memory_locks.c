/* mlockall, for the program's memory alone. Ours is sparse, and would be filled, and would count
 * against a limit that is usually 8 MiB. */
#include "interpose/dump/dump.h"
#include "interpose/heap/allocator.h"
#include "interpose/heap/thread.h"
#include "interpose/loader/next.h"
#include "interpose/platform/sandbox.h"
#include "interpose/scan/space.h"
#include "stats/host/pages.h"

#include <errno.h>
#include <sys/resource.h>

struct locking {
    int flags;
    bool is_done;
    int error;
};

static bool may_lock_future;

/* The gaps in libraries need no lock. In an old libpthread, which we bring, they are megabytes. */
static bool is_programs(const struct area *area)
{
    return area->owner != OWNER_HEAPTALLY && area->owner != OWNER_METADATA &&
           (area->mapping->readable || area->mapping->kind != MAPPING_FILE);
}

static struct space *open_space(struct scratch *scratch)
{
    mapping_list mappings;
    return mappings_read(0, &mappings, scratch) ? space_open(mappings, scratch) : NULL;
}

/* Linux 4.4 brought both that and mlock2. */
static bool can_lock_on_fault(void)
{
    return SYS(mlock2, 0, 0, 0) != -ENOSYS;
}

/* Returns an errno, with nothing changed, or 0. */
static int check_limit(const struct space *space)
{
    struct rlimit limit = {0};
    size_t bytes = 0;
    SYS(prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit);
    FOR_EACH (area, space->areas)
        bytes += is_programs(area) ? area->end - area->start : 0;
    /* Past the limit, the kernel knows whether the program is privileged. */
    if (bytes <= limit.rlim_cur)
        return 0;
    return (int)-SYS(mlockall, MCL_CURRENT | (can_lock_on_fault() ? MCL_ONFAULT : 0));
}

static void lock_areas(const struct space *space, int flags)
{
    FOR_EACH (area, space->areas)
        if (!is_programs(area))
            SYS(munlock, area->start, area->end - area->start);
    FOR_EACH (area, space->areas) {
        if (is_programs(area) && (flags & MCL_ONFAULT))
            SYS(mlock2, area->start, area->end - area->start, MLOCK_ONFAULT);
        else if (is_programs(area))
            SYS(mlock, area->start, area->end - area->start);
    }
}

static void lock_current(void *context, struct scratch *scratch)
{
    struct locking *locking = context;
    struct space *space = open_space(scratch);
    if (!space)
        return;
    locking->error = check_limit(space);
    space_close(space);
    if (!locking->error) {
        /* Before the list that counts, so that nothing is mapped between the two. */
        if (locking->flags & MCL_FUTURE)
            SYS(mlockall, locking->flags & ~MCL_CURRENT);
        else if (may_lock_future)
            SYS(munlockall, 0);
        if (!(space = open_space(scratch)))
            return;
        lock_areas(space, locking->flags);
        space_close(space);
    }
    locking->is_done = true;
}

static bool may_lock_by_parts(int flags)
{
    return sandbox_allows(SYS_mlock, 0) && sandbox_allows(SYS_mlock2, 0) &&
           sandbox_allows(SYS_munlock, 0) && sandbox_allows(SYS_munlockall, 0) &&
           sandbox_allows(SYS_prlimit64, 0) && sandbox_allows(SYS_mremap, 0) &&
           (!(flags & MCL_ONFAULT) || can_lock_on_fault());
}

EXPORTED int mlockall(int flags)
{
    struct locking locking = {.flags = flags};
    shim_boot();
    if (allocator.give_way)
        allocator.give_way(); /* jemalloc maps too much at a time, and cannot purge locked pages */
    if (self.inside || !shim_start() || !may_lock_by_parts(flags))
        return next.mlockall(flags);
    if (flags & MCL_FUTURE) {
        may_lock_future = true;
        pages_stay_unlocked();
    }
    if ((flags & MCL_CURRENT) && !(flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)))
        dump_lend(lock_current, &locking);
    if (!locking.is_done)
        return next.mlockall(flags);
    if (locking.error)
        errno = locking.error;
    return locking.error ? -1 : 0;
}
