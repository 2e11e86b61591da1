#include "report/output/site_summary.h"

#include "report/output/paragraph.h"

#include <string.h>

enum { FIGURE_COLUMNS = 12, NAME_COLUMNS = 52, LEAST_FUNCTION_COLUMNS = 28 };

const char *plus_or_minus(struct text_style style)
{
    return style.unicode ? "±" : "+-";
}

void write_estimate(struct writer *out, struct text_style style, const struct estimate *estimate)
{
    int padding = FIGURE_COLUMNS - (int)strlen(estimate->figure.text);
    write_format(out, "%*s%s", padding, estimate->sampled ? "~" : "", estimate->figure.text);
    if (estimate->sampled)
        write_format(out, " %s%-4s", plus_or_minus(style),
                     as_share(smaller(estimate->error, estimate->value), estimate->value).text);
    if (estimate->whole)
        write_format(out, " %4s", as_share(estimate->value, estimate->whole).text);
    write_text(out, "  ");
}

void site_summary_write(struct writer *out, const struct process *process, struct text_style style)
{
    const struct call_sites *sites = &process->sites;
    if (sites->holders.count == 0)
        return;
    struct estimate estimate = {.sampled = sites->mode == STACKS_SAMPLED};
    FOR_EACH (row, sites->rows)
        estimate.whole += row->cost.at_peak_bytes;

    write_text(out, "\n");
    write_inked(out, style, INK_STRONG, "Top holders at the peak");
    write_text(out, estimate.sampled ? " (estimated from sampled stacks)\n" : "\n");
    FOR_EACH (holder, sites->holders) {
        estimate.figure = as_bytes(holder->at_peak_bytes);
        estimate.value = holder->at_peak_bytes;
        estimate.error = holder->at_peak_bytes_error;
        write_estimate(out, style, &estimate);
        int room =
            (int)larger(NAME_COLUMNS - 2 - text_columns(holder->place), LEAST_FUNCTION_COLUMNS);
        int used = write_clipped(out, holder->function, room);
        write_ink(out, style, INK_FAINT);
        write_text(out, *holder->place ? "  " : "");
        write_clipped(out, holder->place, NAME_COLUMNS - 2 - used);
        write_ink(out, style, INK_PLAIN);
        write_text(out, "\n");
    }
}
