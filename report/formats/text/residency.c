#include "report/formats/text/sections.h"
#include "stats/text/graph.h"
#include "stats/text/resident_parts.h"

#include <glib.h>

enum { BAR_COLUMNS = 13, SENTENCE_BYTES = 512, NOTABLE_RSS_BYTES = 16 * MIB };

static void write_holders(const struct table *table, const struct process *process, int part)
{
    FOR_EACH (holder, process->sites.resident_holders) {
        g_autofree char *name = g_strconcat("  ", holder->name, NULL);
        if (holder->part == part)
            TABLE_ROW(table, "", name, as_bytes(holder->bytes).text, "", "");
    }
}

static void write_sum(struct writer *out, const struct process *process)
{
    const struct residency *residency = &process->residency;
    struct resident_part parts[RESIDENT_PARTS];
    resident_parts_of(process, parts);
    struct table table = TABLE_BEGIN(out, NAMES("", 1), NAMES("Part", 46), FIGURES("Bytes", 8),
                                     FIGURES("", 4), NAMES("", BAR_COLUMNS));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        bool is_share = *parts[i].sign != '-' && parts[i].bytes <= residency->rss_bytes;
        int64_t share = is_share ? larger(parts[i].bytes, 0) : 0;
        if (parts[i].bytes != 0 || i == 0)
            TABLE_ROW(&table, parts[i].sign, parts[i].name, as_bytes(parts[i].bytes).text,
                      is_share ? as_share(share, residency->rss_bytes).text : "",
                      as_bar(out->style, share, residency->rss_bytes, BAR_COLUMNS).text);
        write_holders(&table, process, (int)i);
    }
    TABLE_ROW(&table, "=", "Resident", as_bytes(residency->rss_bytes).text, "", "");
}

static void explain_outside(struct writer *out, const struct process *process)
{
    if (process->state != PROCESS_RUNNING)
        write_remark(out,
                     "This was read from outside at %s, while the process still ran. The heap's "
                     "free memory cannot be told from its tables that way.",
                     as_duration(process->residency_detail.time_ns).text);
    else
        write_remark(out,
                     "%s It is not split further: only the process can do that, as it exits or on "
                     "the snapshot signal.",
                     process->mapped.resident_bytes == NOT_READ
                         ? "This was read from outside, with no right to look into the process."
                         : "This was read from outside.");
}

void write_residency_section(struct writer *out, const struct process *process)
{
    if (process->residency.measured) {
        char sentence[SENTENCE_BYTES];
        struct writer line = writer_to_text(sentence, sizeof sentence);
        write_residency_cause(&line, process);
        write_section_title(out, "Resident memory", NULL);
        write_sum(out, process);
        write_remark(out, "%s.", sentence);
        if (process->residency_detail.from_outside)
            explain_outside(out, process);
    } else if (process->memory.rss_bytes >= NOTABLE_RSS_BYTES) {
        write_section_title(out, "Resident memory", NULL);
        write_remark(out,
                     "%s was resident at the last reading, for %s of live heap. It is not split: "
                     "only the process can do that, as it exits or on the snapshot signal.",
                     as_bytes(process->memory.rss_bytes).text,
                     as_bytes(process->totals.live_bytes).text);
    }
}
