#include "report/formats/text/sections.h"
#include "stats/text/graph.h"

enum { MOST_ROWS = 16, BAR_COLUMNS = 36 };

/* Points merge into rows of about equal time, and no row loses a peak. */
void write_timeline_section(struct writer *out, const struct process *process)
{
    if (process->timeline.count < 2)
        return;
    write_section_title(out, "Timeline", NULL);
    struct table table =
        TABLE_BEGIN(out, FIGURES("Until", 8), FIGURES("Heap", 8), FIGURES("Highest", 8),
                    FIGURES("RSS", 8), NAMES("", BAR_COLUMNS));
    const struct timeline_point *last = &process->timeline.rows[process->timeline.count - 1];
    int64_t step_ns = last->time_ns / MOST_ROWS + 1;
    int64_t peak_bytes = 0;
    FOR_EACH (point, process->timeline) {
        peak_bytes = larger(peak_bytes, point->peak_bytes);
        if (point != last && point[1].time_ns / step_ns == point->time_ns / step_ns)
            continue;
        TABLE_ROW(&table, as_duration(point->time_ns).text, as_bytes(point->live_bytes).text,
                  as_bytes(peak_bytes).text, as_bytes_or_dash(point->rss_bytes).text,
                  as_bar(out->style, peak_bytes, process->totals.peak_bytes, BAR_COLUMNS).text);
        peak_bytes = 0;
    }
}
