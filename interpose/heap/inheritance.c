#include "interpose/heap/inheritance.h"

#include "interpose/heap/blocks.h"
#include "interpose/heap/threads.h"

static struct level inherited[SIZE_KINDS]; /* by this process */

/* Only the record counts rounding, so that is read beforehand. */
static _Thread_local struct {
    bool is_known;
    int64_t bytes;
} rounding;

static int64_t read_rounding_bytes(const struct record *record)
{
    struct level levels[SIZE_KINDS] = {inherited[SMALL], inherited[LARGE]};
    threads_add_levels(levels);
    return larger(ledger_usable_bytes(record) - levels[SMALL].bytes - levels[LARGE].bytes, 0);
}

void inheritance_prepare(void)
{
    struct record *record = shared_read(&own_record);
    if (!record)
        return; /* what it inherited itself goes on unchanged */
    bool is_locked = lock_try(&record->lock);
    rounding.bytes = read_rounding_bytes(record);
    rounding.is_known = true;
    if (is_locked)
        lock_release(&record->lock);
}

void inheritance_forget(void)
{
    if (shared_read(&own_record))
        rounding.is_known = false;
}

static void renumber(void *unused, uintptr_t address, struct stamp stamp)
{
    struct stamp_place place;
    (void)unused;
    if (stamp.origin != UNCOUNTED_ORIGIN && stamp_find((void *)address, &place))
        stamp_write(place, address, (struct stamp){stamp.size, FIRST_COUNTED_ORIGIN, false});
}

void inheritance_take(const struct record *parent, struct record_start *start)
{
    start->inherited_usable_bytes =
        rounding.is_known ? rounding.bytes : read_rounding_bytes(parent);
    rounding.is_known = false;
    threads_add_levels(inherited);
    threads_forget();
    for (enum size_kind kind = SMALL; kind < SIZE_KINDS; kind++) {
        /* Another thread may have been half way through a call. */
        if (inherited[kind].blocks <= 0 || inherited[kind].bytes < 0)
            inherited[kind] = (struct level){0};
        start->inherited[kind].allocations = inherited[kind].blocks;
        start->inherited[kind].allocated_bytes = inherited[kind].bytes;
        start->inherited_usable_bytes += inherited[kind].bytes;
    }
    /* The child's origins are numbered on from the parent's, which tells the two apart without a
     * write, until numbers run short. */
    first_origin += table_rows(parent, TABLE_ORIGINS);
    if (first_origin > MAX_ORIGINS / 2) {
        blocks_visit_all(renumber, NULL);
        first_origin = FIRST_COUNTED_ORIGIN + 1;
    }
}
