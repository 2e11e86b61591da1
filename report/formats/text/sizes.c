/* Small and large blocks, the histogram of requests, and what rounding them up cost. */
#include "report/formats/text/sections.h"
#include "stats/text/graph.h"
#include "stats/text/phrases.h"

static void write_group(const struct table *table, const char *name, const struct size_group *group)
{
    TABLE_ROW(table, name, as_bytes(group->peak_bytes).text, as_bytes(group->live_bytes).text,
              as_short_count(group->live_blocks).text, as_short_count(group->allocations).text,
              as_bytes(group->allocated_bytes).text);
}

static void write_groups(struct writer *out, const struct process *process)
{
    struct table table = TABLE_BEGIN(out, NAMES("Blocks", 23), FIGURES("Own peak", 8),
                                     FIGURES(moment_title(process), 8), FIGURES("Live blocks", 11),
                                     FIGURES("Allocations", 11), FIGURES("Allocated", 9));
    _Static_assert(SMALL_MAX_BYTES == 4 * KIB, "the row's name gives the size");
    write_group(&table, "small, up to 4 KiB", &process->small);
    write_group(&table, "large", &process->large);
}

static void write_histogram(struct writer *out, const struct process *process)
{
    int64_t most = 0;
    FOR_EACH (bucket, process->sizes)
        most = larger(most, bucket->allocations);
    struct table table = TABLE_BEGIN(out, FIGURES("Up to", 8), FIGURES("Allocations", 11),
                                     FIGURES("", 4), NAMES("", MAX_BAR_COLUMNS));
    FOR_EACH (bucket, process->sizes)
        TABLE_ROW(&table, as_bytes(bucket->max_bytes).text,
                  as_short_count(bucket->allocations).text,
                  as_share(bucket->allocations, process->totals.allocations).text,
                  as_bar(out->style, bucket->allocations, most, MAX_BAR_COLUMNS).text);
}

static void write_arena_groups(struct writer *out, const struct process *process)
{
    struct table table =
        TABLE_BEGIN(out, NAMES("Arena", 18), FIGURES("Small", 11), FIGURES("Small peak", 10),
                    FIGURES("Large", 11), FIGURES("Large peak", 10), FIGURES("Rounding", 10));
    FOR_EACH (arena, process->arenas)
        if (arena->cost.allocations)
            TABLE_ROW(&table, arena->name, as_short_count(arena->small.allocations).text,
                      as_bytes(arena->small.peak_bytes).text,
                      as_short_count(arena->large.allocations).text,
                      as_bytes(arena->large.peak_bytes).text, as_bytes(arena->rounding_bytes).text);
}

void write_sizes_section(struct writer *out, const struct process *process)
{
    const struct totals *totals = &process->totals;
    if (process->sizes.count == 0)
        return;
    write_section_title(out, "Sizes", NULL);
    write_groups(out, process);
    write_histogram(out, process);
    if (process->arenas.count > 1)
        write_arena_groups(out, process);
    if (totals->rounding_bytes && totals->allocated_bytes)
        write_remark(
            out,
            "Rounding up to size classes added %s (%s) to all requests, and %s to the live blocks.",
            as_bytes(totals->rounding_bytes).text,
            as_share(totals->rounding_bytes, totals->allocated_bytes).text,
            as_bytes(totals->live_rounding_bytes).text);
}
