#include "report/arrays.h"
#include "report/formats/text/sections.h"

enum { MOST_SPANS = 40, DEEPEST_INDENT = 6 };

void write_span_table(struct writer *out, const struct span_row *spans, size_t count)
{
    g_autoptr(GArray) shown =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *spans), spans, (guint)count);
    if (count > MOST_SPANS) {
        SORT_ITEMS(shown, struct span_row, peak_bytes, LARGEST_FIRST);
        SORT_ITEMS(shown, struct span_row, spike_bytes, LARGEST_FIRST);
        g_array_set_size(shown, MOST_SPANS);
        SORT_ITEMS(shown, struct span_row, start_ns, SMALLEST_FIRST);
    }
    struct table table = TABLE_BEGIN(out, NAMES("Phase", 14), FIGURES("From", 7), FIGURES("For", 7),
                                     FIGURES("Start", 8), FIGURES("Peak", 8), FIGURES("End", 8),
                                     FIGURES("Spike", 8), FIGURES("Blocks", 6));
    FOR_EACH_ITEM (const struct span_row, span, shown) {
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
