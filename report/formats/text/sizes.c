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

static void write_groups(const struct page *page)
{
    const struct column columns[] = {NAMES("Blocks", 23),
                                     FIGURES("Own peak", 8),
                                     FIGURES(moment_title(page->process), 8),
                                     FIGURES("Live blocks", 11),
                                     FIGURES("Allocations", 11),
                                     FIGURES("Allocated", 9),
                                     {0}};
    struct table table = table_begin(page->out, page->style, columns);
    _Static_assert(SMALL_MAX_BYTES == 4 * KIB, "the row's name gives the size");
    write_group(&table, "small, up to 4 KiB", &page->process->small);
    write_group(&table, "large", &page->process->large);
}

static void write_histogram(const struct page *page)
{
    static const struct column columns[] = {FIGURES("Up to", 8),
                                            FIGURES("Allocations", 11),
                                            FIGURES("", 4),
                                            NAMES("", MAX_BAR_COLUMNS),
                                            {0}};
    int64_t most = 0;
    FOR_EACH (bucket, page->process->sizes)
        most = larger(most, bucket->allocations);
    struct table table = table_begin(page->out, page->style, columns);
    FOR_EACH (bucket, page->process->sizes)
        TABLE_ROW(&table, as_bytes(bucket->max_bytes).text,
                  as_short_count(bucket->allocations).text,
                  as_share(bucket->allocations, page->process->totals.allocations).text,
                  as_bar(page->style, bucket->allocations, most, MAX_BAR_COLUMNS).text);
}

static void write_arena_groups(const struct page *page)
{
    static const struct column columns[] = {NAMES("Arena", 18),
                                            FIGURES("Small", 11),
                                            FIGURES("Small peak", 10),
                                            FIGURES("Large", 11),
                                            FIGURES("Large peak", 10),
                                            FIGURES("Rounding", 10),
                                            {0}};
    struct table table = table_begin(page->out, page->style, columns);
    FOR_EACH (arena, page->process->arenas)
        if (arena->cost.allocations)
            TABLE_ROW(&table, arena->name, as_short_count(arena->small.allocations).text,
                      as_bytes(arena->small.peak_bytes).text,
                      as_short_count(arena->large.allocations).text,
                      as_bytes(arena->large.peak_bytes).text, as_bytes(arena->rounding_bytes).text);
}

void write_sizes_section(const struct page *page)
{
    const struct totals *totals = &page->process->totals;
    if (page->process->sizes.count == 0)
        return;
    write_section_title(page, "Sizes", NULL);
    write_groups(page);
    write_histogram(page);
    if (page->process->arenas.count > 1)
        write_arena_groups(page);
    if (totals->rounding_bytes && totals->allocated_bytes)
        write_remark(
            page,
            "Rounding up to size classes added %s (%s) to all requests, and %s to the live blocks.",
            as_bytes(totals->rounding_bytes).text,
            as_share(totals->rounding_bytes, totals->allocated_bytes).text,
            as_bytes(totals->live_rounding_bytes).text);
}
