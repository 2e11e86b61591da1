#include "report/analysis/resident_holders.h"

#include "report/analysis/blame.h"
#include "report/arrays.h"
#include "stats/blame/runtimes.h"
#include "stats/text/resident_parts.h"

enum { MOST_OF_A_PART = 5 };

struct tally_of_holders {
    GPtrArray *holders;
    GHashTable *by_key;
};

static void add(struct tally_of_holders *tally, struct resident_holder part)
{
    if (part.bytes <= 0 || !part.name || !*part.name)
        return;
    struct resident_holder *sum =
        row_with_key(tally->by_key, tally->holders,
                     key_with_text((uint64_t)part.part + 1, part.name), sizeof *sum);
    *sum = (struct resident_holder){part.part, part.name, sum->bytes + part.bytes};
}

static void add_site(struct tally_of_holders *tally, const struct site *site, bool has_stacks)
{
    const struct site_row *row = site->row;
    if (row->resident_bytes <= 0)
        return;
    const char *name = runtime_pool_of(site);
    if (!name && has_stacks)
        name = site->stack->frame->name;
    add(tally,
        (struct resident_holder){PART_MAPPED, name, row->resident_bytes - row->shared_bytes});
    add(tally, (struct resident_holder){PART_SHARED, name, row->shared_bytes});
}

void resident_holders_find(struct process *process, const struct site_options *options,
                           struct scratch *scratch)
{
    if (!process->residency.measured || !LIST_RESERVE(process->sites.resident_holders, scratch,
                                                      (size_t)RESIDENT_PARTS * MOST_OF_A_PART))
        return;
    g_autoptr(GPtrArray) holders = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    struct tally_of_holders tally = {holders, by_key};
    g_autoptr(Blame) blame =
        blame_new(&(struct profile){{process, process->mapped.resident_bytes > 0}},
                  &(struct site_options){.overrulings = options->overrulings,
                                         .kept_stacks = options->kept_stacks,
                                         .of_mapped = true});
    FOR_EACH (site, blame->sites)
        add_site(&tally, site, blame->has_stacks);
    FOR_EACH (region, process->residency_detail.regions)
        add(&tally,
            (struct resident_holder){(int)part_of_region(region), region->name, region->bytes});

    SORT_POINTERS(holders, struct resident_holder, bytes, LARGEST_FIRST);
    int counts[RESIDENT_PARTS] = {0};
    FOR_EACH_POINTER (const struct resident_holder, holder, holders)
        if (holder->bytes >= process->residency.rss_bytes / 100 &&
            counts[holder->part]++ < MOST_OF_A_PART)
            process->sites.resident_holders.rows[process->sites.resident_holders.count++] =
                (struct resident_holder){
                    holder->part, scratch_text(scratch, holder->name, SIZE_MAX), holder->bytes};
}
