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

struct locking {
    int flags;
    bool is_done;
    int error;
};

static bool is_programs(const struct area *area)
{
    return area->owner != OWNER_HEAPTALLY && area->owner != OWNER_METADATA;
}

/* Marking comes first, since only that fails for the limit alone, unless the area has gone. */
static int lock_areas(const struct space *space, int flags)
{
    FOR_EACH (area, space->areas) {
        size_t bytes = area->end - area->start;
        long result = is_programs(area) ? SYS(mlock2, area->start, bytes, MLOCK_ONFAULT) : 0;
        if (result < 0 && SYS(msync, area->start, bytes, MS_ASYNC) == 0)
            return (int)-result;
    }
    FOR_EACH (area, space->areas)
        if (is_programs(area) && !(flags & MCL_ONFAULT))
            SYS(mlock, area->start, area->end - area->start);
    return 0;
}

static void lock_current(void *context, struct scratch *scratch)
{
    static bool locks_future;
    struct locking *locking = context;
    if (locks_future && !(locking->flags & MCL_FUTURE))
        SYS(munlockall, 0);
    /* First, so that nothing is mapped between the list and this. */
    locks_future = locking->flags & MCL_FUTURE;
    if (locks_future && SYS(mlockall, locking->flags & ~MCL_CURRENT) < 0)
        return;
    mapping_list mappings;
    struct space *space =
        mappings_read(0, &mappings, scratch) ? space_open(mappings, scratch) : NULL;
    if (!space)
        return;
    locking->is_done = true;
    if ((locking->error = lock_areas(space, locking->flags)))
        SYS(munlockall, 0);
    space_close(space);
}

static bool may_lock_by_parts(void)
{
    return sandbox_allows(SYS_mlock2, 0) && sandbox_allows(SYS_mlock, 0) &&
           sandbox_allows(SYS_munlock, 0) && sandbox_allows(SYS_munlockall, 0) &&
           sandbox_allows(SYS_msync, 0) && sandbox_allows(SYS_mremap, 0);
}

EXPORTED int mlockall(int flags)
{
    struct locking locking = {.flags = flags};
    shim_boot();
    if (allocator.give_way)
        allocator.give_way(); /* jemalloc maps too much at a time, and cannot purge locked pages */
    if (self.inside || !shim_start() || !may_lock_by_parts())
        return next.mlockall(flags);
    if (flags & MCL_FUTURE)
        pages_stay_unlocked();
    if ((flags & MCL_CURRENT) && !(flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)))
        dump_lend(lock_current, &locking);
    if (!locking.is_done)
        return next.mlockall(flags);
    if (locking.error)
        errno = locking.error;
    return locking.error ? -1 : 0;
}
