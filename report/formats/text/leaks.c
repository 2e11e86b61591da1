#include "report/formats/text/sections.h"

static void write_fates(struct writer *out, const struct leaks *leaks)
{
    const struct {
        const char *sign;
        const char *name;
        int64_t blocks;
        int64_t bytes;
    } fates[] = {
        {"", "Reachable", leaks->reachable_blocks, leaks->reachable_bytes},
        {"+", "Lost directly", leaks->lost_blocks - leaks->indirect_blocks,
         leaks->lost_bytes - leaks->indirect_bytes},
        {"+", "Lost indirectly", leaks->indirect_blocks, leaks->indirect_bytes},
        {"=", "Live", leaks->reachable_blocks + leaks->lost_blocks,
         leaks->reachable_bytes + leaks->lost_bytes},
    };
    struct table table = TABLE_BEGIN(out, NAMES("", 1), NAMES("Fate", 16), FIGURES("Blocks", 11),
                                     FIGURES("Bytes", 8));
    for (size_t i = 0; i < COUNT_OF(fates); i++)
        TABLE_ROW(&table, fates[i].sign, fates[i].name, as_short_count(fates[i].blocks).text,
                  as_bytes(fates[i].bytes).text);
    if (leaks->suppressed_blocks > 0)
        write_remark(out, "Suppressions set aside %s in %s of the lost blocks.",
                     as_bytes(leaks->suppressed_bytes).text,
                     as_count(leaks->suppressed_blocks).text);
}

static void write_roots(struct writer *out, const struct leaks *leaks)
{
    struct table table =
        TABLE_BEGIN(out, NAMES("Roots", 19), FIGURES("Scanned", 11), FIGURES("Blocks reached", 14));
    FOR_EACH (root, leaks->roots)
        TABLE_ROW(&table, root->kind, as_bytes(root->scanned_bytes).text,
                  as_short_count(root->marked_blocks).text);
    write_remark(out, "Stopping the threads took %s, and scanning %s of roots and blocks took %s.",
                 as_duration(leaks->stop_ns).text, as_bytes(leaks->scanned_bytes).text,
                 as_duration(leaks->scan_ns).text);
}

void write_leaks_section(struct writer *out, const struct process *process)
{
    const struct leaks *leaks = &process->leaks;
    if (!leaks->measured)
        return;
    write_section_title(
        out, "Leaks",
        leaks->incomplete ? "Incomplete: a thread could not be stopped, and what it was holding "
                            "or moving may count as lost."
                          : "No pointer leads to a lost block, or only one in another lost block.");
    write_fates(out, leaks);
    write_roots(out, leaks);
}
