#include "report/formats/text/sections.h"

static void write_escapes(const struct page *page)
{
    static const struct column columns[] = {NAMES("Arena", 24),
                                            FIGURES("Freed by itself", 15),
                                            FIGURES("Escaped", 11),
                                            FIGURES("", 4),
                                            {0}};
    struct table table = table_begin(page->out, page->style, columns);
    FOR_EACH (arena, page->process->arenas)
        if (arena->frees)
            TABLE_ROW(&table, arena->name,
                      as_short_count(arena->frees - arena->escaped_blocks).text,
                      as_short_count(arena->escaped_blocks).text,
                      as_share(arena->escaped_blocks, arena->frees).text);
}

void write_traffic_section(const struct page *page)
{
    static const struct column columns[] = {NAMES("Allocated by", 24),
                                            NAMES("Freed by", 24),
                                            FIGURES("Blocks", 11),
                                            FIGURES("Bytes", 8),
                                            {0}};
    if (page->process->traffic.count == 0)
        return;
    write_section_title(page, "Thread traffic", "A block escapes when another thread frees it.");
    write_escapes(page);
    struct table table = table_begin(page->out, page->style, columns);
    FOR_EACH (row, page->process->traffic)
        TABLE_ROW(&table, row->allocated_by, row->freed_by, as_short_count(row->blocks).text,
                  as_bytes(row->bytes).text);
}
