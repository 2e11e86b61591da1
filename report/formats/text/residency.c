#include "report/formats/text/sections.h"
#include "stats/text/graph.h"
#include "stats/text/resident_parts.h"

enum { BAR_COLUMNS = 20, SENTENCE_BYTES = 256, NOTABLE_RSS_BYTES = 16 * MIB };

static void write_sum(struct writer *out, const struct process *process)
{
    const struct residency *residency = &process->residency;
    struct resident_part parts[RESIDENT_PARTS];
    resident_parts_of(process, parts);
    struct table table = TABLE_BEGIN(out, NAMES("", 1), NAMES("Part", 36), FIGURES("Bytes", 8),
                                     FIGURES("", 4), NAMES("", BAR_COLUMNS));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        bool is_share = *parts[i].sign != '-' && parts[i].bytes <= residency->rss_bytes;
        int64_t share = is_share ? larger(parts[i].bytes, 0) : 0;
        if (parts[i].bytes != 0 || i == 0)
            TABLE_ROW(&table, parts[i].sign, parts[i].name, as_bytes(parts[i].bytes).text,
                      is_share ? as_share(share, residency->rss_bytes).text : "",
                      as_bar(out->style, share, residency->rss_bytes, BAR_COLUMNS).text);
    }
    TABLE_ROW(&table, "=", "Resident", as_bytes(residency->rss_bytes).text, "", "");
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
    } else if (process->memory.rss_bytes >= NOTABLE_RSS_BYTES) {
        write_section_title(out, "Resident memory", NULL);
        write_remark(out,
                     "%s was resident at the last reading, for %s of live heap. It is not split: "
                     "only the process can do that, as it exits or on the snapshot signal.",
                     as_bytes(process->memory.rss_bytes).text,
                     as_bytes(process->totals.live_bytes).text);
    }
}
