#include "report/formats/text/sections.h"
#include "stats/text/graph.h"
#include "stats/text/mapped_summary.h"

enum { MOST_ROWS = 16, BAR_COLUMNS = 36, SHORT_BAR_COLUMNS = 26 };

#define HEAP_COLUMNS \
    FIGURES("Until", 8), FIGURES("Heap", 8), FIGURES("Highest", 8), FIGURES("RSS", 8)

/* Points merge into rows of about equal time, and no row loses a peak. */
void write_timeline_section(struct writer *out, const struct process *process)
{
    if (process->timeline.count < 2)
        return;
    write_section_title(out, "Timeline", NULL);
    bool has_mapped = mapped_matters(process);
    bool leads = mapped_leads(process);
    const struct column plain[] = {HEAP_COLUMNS, NAMES("", BAR_COLUMNS), {0}};
    const struct column with_mapped[] = {
        HEAP_COLUMNS, FIGURES("Mapped", 8), NAMES("", SHORT_BAR_COLUMNS), {0}};
    struct table table = table_begin(out, has_mapped ? with_mapped : plain);
    const struct timeline_point *last = &process->timeline.rows[process->timeline.count - 1];
    int64_t step_ns = last->time_ns / MOST_ROWS + 1;
    int64_t peak_bytes = 0;
    int64_t mapped_bytes = 0;
    FOR_EACH (point, process->timeline) {
        peak_bytes = larger(peak_bytes, point->peak_bytes);
        mapped_bytes = larger(mapped_bytes, point->mapped_peak_bytes);
        if (point != last && point[1].time_ns / step_ns == point->time_ns / step_ns)
            continue;
        struct bar bar = as_bar(out->style, leads ? mapped_bytes : peak_bytes,
                                leads ? process->mapped.peak_bytes : process->totals.peak_bytes,
                                has_mapped ? SHORT_BAR_COLUMNS : BAR_COLUMNS);
        TABLE_ROW(&table, as_duration(point->time_ns).text, as_bytes(point->live_bytes).text,
                  as_bytes(peak_bytes).text, as_bytes_or_dash(point->rss_bytes).text,
                  has_mapped ? as_bytes(mapped_bytes).text : bar.text, bar.text);
        peak_bytes = mapped_bytes = 0;
    }
}
