/* What threads did, by name: sizes, rounding, failures, and who freed whose blocks. */
#include "stats/count/settle.h"
#include "stats/read/collection.h"
#include "stats/sites/lifetimes.h"
#include "stats/sort.h"

enum { SIZE_BUCKETS = 48 };

/* Merges the classes up to each power of two. Returns the number of buckets that are not empty. */
static size_t fill_histogram(const struct thread_counts *counts,
                             struct size_bucket buckets[SIZE_BUCKETS])
{
    size_t count = 0;
    int64_t allocations = 0;
    for (size_t size_class = 0; size_class < SIZE_CLASSES; size_class++) {
        int64_t max_bytes = size_class_bytes(size_class);
        allocations += counts->allocations[size_class];
        if (allocations > 0 && (max_bytes & (max_bytes - 1)) == 0) {
            buckets[count++] = (struct size_bucket){max_bytes, allocations};
            allocations = 0;
        }
    }
    return count;
}

static bool fill_arena(const struct collection *collection, const struct stored_thread_name *name,
                       struct arena_row *arena)
{
    const struct thread_counts *counts = &name->counts;
    arena->threads = name->ended_threads;
    arena->failed = counts->failed;
    arena->rounding_bytes =
        larger(counts_usable_bytes(counts->allocations, &counts->extra_allocated_bytes) -
                   arena->cost.allocated_bytes,
               0);
    group_raise_peak(&arena->small, counts->peak_bytes[SMALL]);
    group_raise_peak(&arena->large, counts->peak_bytes[LARGE]);
    if (!LIST_RESERVE(arena->sizes, collection->scratch, SIZE_BUCKETS))
        return false;
    arena->sizes.count = fill_histogram(counts, arena->sizes.rows);
    return true;
}

static bool fill_process(const struct collection *collection, const struct thread_counts *all)
{
    struct process *process = collection->process;
    int64_t allocated = counts_usable_bytes(all->allocations, &all->extra_allocated_bytes);
    int64_t live = collection->copy->header->inherited_usable_bytes + counts_live_usable_bytes(all);
    process->totals.failed = all->failed;
    process->totals.rounding_bytes = larger(allocated - process->totals.allocated_bytes, 0);
    process->totals.live_rounding_bytes = larger(live - process->totals.live_bytes, 0);
    if (!LIST_RESERVE(process->sizes, collection->scratch, SIZE_BUCKETS))
        return false;
    process->sizes.count = fill_histogram(all, process->sizes.rows);
    return true;
}

/* The live ones come from samples, or from the process itself. */
static bool fill_lifetimes(const struct collection *collection, const struct thread_counts *all)
{
    struct process *process = collection->process;
    if (!LIST_RESERVE(process->lifetimes, collection->scratch, LIFETIME_BUCKETS))
        return false;
    for (size_t i = 0; i < LIFETIME_BUCKETS; i++) {
        struct lifetime_bucket *bucket = &process->lifetimes.rows[i];
        *bucket = (struct lifetime_bucket){.max_ns = i ? 10 * bucket[-1].max_ns : FIRST_LIFETIME_NS,
                                           .freed_blocks = larger(all->freed_by_age[i].blocks, 0),
                                           .freed_bytes = larger(all->freed_by_age[i].bytes, 0)};
        if (bucket->freed_blocks)
            process->lifetimes.count = i + 1;
    }
    return true;
}

static int by_pair(const void *a, const void *b)
{
    const struct stored_traffic *first = a;
    const struct stored_traffic *second = b;
    int order = descending(second->allocated_by, first->allocated_by);
    return order ? order : descending(second->freed_by, first->freed_by);
}

static int by_traffic_bytes(const void *a, const void *b)
{
    return descending(((const struct traffic_row *)a)->bytes,
                      ((const struct traffic_row *)b)->bytes);
}

/* Returns the number of flows: those already settled, and one per foreign account. */
static size_t gather_flows(const struct record *copy, struct stored_traffic *flows)
{
    size_t count = 0;
    for (uint32_t row = 0; row < table_rows(copy, TABLE_TRAFFIC); row++)
        flows[count++] = *(const struct stored_traffic *)table_row(copy, TABLE_TRAFFIC, row);
    for (uint32_t row = 0; row < table_rows(copy, TABLE_ACCOUNTS); row++) {
        const struct account *account = account_at(copy, row);
        if (account->temporaries != FOREIGN_ACCOUNT || account->origin == NO_ROW ||
            account->origin < SPILL_ORIGIN || account->arena == NO_ROW)
            continue;
        uint32_t freed_by = stored_arena_at(copy, account->arena)->name;
        struct tally sum = account->balance.tally;
        flows[count++] = (struct stored_traffic){origin_at(copy, account->origin)->name,
                                                 freed_by == NO_ROW ? OTHER_ROW : freed_by,
                                                 sum.frees, sum.freed_bytes};
    }
    return count;
}

static bool collect_traffic(const struct collection *collection, struct arena_row *by_name)
{
    struct process *process = collection->process;
    LIST(struct stored_traffic) flows;
    if (!LIST_RESERVE(flows, collection->scratch,
                      table_rows(collection->copy, TABLE_TRAFFIC) +
                          table_rows(collection->copy, TABLE_ACCOUNTS)))
        return false;
    flows.count = gather_flows(collection->copy, flows.rows);
    if (!LIST_RESERVE(process->traffic, collection->scratch, flows.count))
        return false;
    LIST_SORT(flows, by_pair);
    struct traffic_row *row = NULL;
    FOR_EACH (flow, flows) {
        if (flow->blocks == 0)
            continue;
        const char *allocated_by = by_name[flow->allocated_by].name;
        const char *freed_by = by_name[flow->freed_by].name;
        if (!row || row->allocated_by != allocated_by || row->freed_by != freed_by) {
            row = &process->traffic.rows[process->traffic.count++];
            *row = (struct traffic_row){.allocated_by = allocated_by, .freed_by = freed_by};
        }
        row->blocks += flow->blocks;
        row->bytes += flow->bytes;
        by_name[flow->allocated_by].escaped_blocks += flow->blocks;
    }
    LIST_SORT(process->traffic, by_traffic_bytes);
    return true;
}

bool collect_threads(struct collection *collection, struct arena_row *by_name)
{
    const struct record *copy = collection->copy;
    /* In the copy, every thread ends now. */
    for (uint32_t row = 0; row < table_rows(copy, TABLE_ARENAS); row++) {
        if (stored_arena_at(copy, row)->name != NO_ROW)
            stored_arena_add_to_name(copy, stored_arena_at(copy, row));
    }
    struct thread_counts all = {0};
    for (uint32_t row = 0; row < table_rows(copy, TABLE_THREAD_NAMES); row++) {
        const struct stored_thread_name *name = table_row(copy, TABLE_THREAD_NAMES, row);
        by_name[row].name = collection->names[TABLE_THREAD_NAMES][row];
        thread_counts_add(&all, &name->counts);
        if (!fill_arena(collection, name, &by_name[row]))
            return false;
    }
    return fill_process(collection, &all) && fill_lifetimes(collection, &all) &&
           collect_traffic(collection, by_name);
}
