#include "report/formats/text/sections.h"
#include "stats/text/graph.h"

enum { BAR_COLUMNS = 20 };

void write_lifetimes_section(struct writer *out, const struct process *process)
{
    int64_t most_blocks = 0;
    int64_t live_bytes = 0;
    int64_t young_bytes = 0;
    FOR_EACH (bucket, process->lifetimes) {
        most_blocks = larger(most_blocks, bucket->freed_blocks);
        live_bytes += bucket->live_bytes;
        young_bytes += bucket->max_ns <= SECOND_NS ? bucket->live_bytes : 0;
    }
    if (!most_blocks && !live_bytes)
        return;
    write_section_title(out, "Lifetimes",
                        process->sites.mode == STACKS_ALL
                            ? NULL
                            : "Estimates from samples; --stacks=all makes them exact.");
    struct table table =
        TABLE_BEGIN(out, FIGURES("Age up to", 9), FIGURES("Freed blocks", 12), FIGURES("Bytes", 8),
                    NAMES("", BAR_COLUMNS), FIGURES("Live blocks", 11), FIGURES("Bytes", 8));
    FOR_EACH (bucket, process->lifetimes)
        if (bucket->freed_blocks || bucket->live_blocks)
            TABLE_ROW(&table, as_duration(bucket->max_ns).text,
                      as_short_count(bucket->freed_blocks).text, as_bytes(bucket->freed_bytes).text,
                      as_bar(out->style, bucket->freed_blocks, most_blocks, BAR_COLUMNS).text,
                      as_short_count(bucket->live_blocks).text, as_bytes(bucket->live_bytes).text);
    if (live_bytes > young_bytes)
        write_remark(out, "Of the live bytes, %s are young (up to a second) and %s are older.",
                     as_bytes(young_bytes).text, as_bytes(live_bytes - young_bytes).text);
}
