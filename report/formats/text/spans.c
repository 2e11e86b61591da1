#include "report/formats/text/sections.h"
#include "stats/sort.h"

#include <glib.h>

enum { MOST_SPANS = 40, DEEPEST_INDENT = 6 };

static int by_spike(const void *left, const void *right)
{
    const struct span_row *a = left;
    const struct span_row *b = right;
    int order = descending(a->spike_bytes, b->spike_bytes);
    return order ? order : descending(a->peak_bytes, b->peak_bytes);
}

static int by_start(const void *a, const void *b)
{
    return descending(((const struct span_row *)b)->start_ns,
                      ((const struct span_row *)a)->start_ns);
}

void write_span_table(struct writer *out, const struct span_row *spans, size_t count)
{
    g_autofree struct span_row *shown = g_memdup2(spans, count * sizeof *spans);
    if (count > MOST_SPANS) {
        qsort(shown, count, sizeof *shown, by_spike);
        qsort(shown, MOST_SPANS, sizeof *shown, by_start);
    }
    struct table table = TABLE_BEGIN(out, NAMES("Phase", 14), FIGURES("From", 7), FIGURES("For", 7),
                                     FIGURES("Start", 8), FIGURES("Peak", 8), FIGURES("End", 8),
                                     FIGURES("Spike", 8), FIGURES("Blocks", 6));
    for (size_t i = 0; i < MIN(count, MOST_SPANS); i++) {
        const struct span_row *span = &shown[i];
        g_autofree char *name =
            g_strdup_printf("%*s%s", (int)smaller(span->depth, DEEPEST_INDENT), "", span->phase);
        TABLE_ROW(&table, name, as_duration(span->start_ns).text,
                  as_duration(span->end_ns - span->start_ns).text, as_bytes(span->start_bytes).text,
                  as_bytes(span->peak_bytes).text, as_bytes(span->end_bytes).text,
                  as_bytes_or_dash(span->spike_bytes).text, as_rough_count(span->live_blocks).text);
    }
    if (count > MOST_SPANS)
        write_remark(out,
                     "These are the %d largest spikes of %zu spans; --format=json has them all.",
                     MOST_SPANS, count);
}

void write_spans_section(struct writer *out, const struct process *process)
{
    if (process->spans.count == 0)
        return;
    write_section_title(
        out, "Spans", "A spike is how far the heap rose above both the span's start and its end.");
    write_span_table(out, process->spans.rows, process->spans.count);
    if (process->dropped_spans)
        write_remark(out, "Earlier spans that were not kept: %s.",
                     as_count(process->dropped_spans).text);
}
