#include "report/formats/text/sections.h"

static void write_escapes(struct writer *out, const struct process *process)
{
    struct table table = TABLE_BEGIN(out, NAMES("Arena", 24), FIGURES("Freed by itself", 15),
                                     FIGURES("Escaped", 11), FIGURES("", 4));
    FOR_EACH (arena, process->arenas)
        if (arena->frees)
            TABLE_ROW(&table, arena->name,
                      as_short_count(arena->frees - arena->escaped_blocks).text,
                      as_short_count(arena->escaped_blocks).text,
                      as_share(arena->escaped_blocks, arena->frees).text);
}

void write_traffic_section(struct writer *out, const struct process *process)
{
    if (process->traffic.count == 0)
        return;
    write_section_title(out, "Thread traffic", "A block escapes when another thread frees it.");
    write_escapes(out, process);
    struct table table = TABLE_BEGIN(out, NAMES("Allocated by", 24), NAMES("Freed by", 24),
                                     FIGURES("Blocks", 11), FIGURES("Bytes", 8));
    FOR_EACH (row, process->traffic)
        TABLE_ROW(&table, row->allocated_by, row->freed_by, as_short_count(row->blocks).text,
                  as_bytes(row->bytes).text);
}
