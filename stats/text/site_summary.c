#include "stats/text/site_summary.h"

#include "stats/text/paragraph.h"

#include <string.h>

enum { FIGURE_COLUMNS = 12, ERROR_COLUMNS = 5, HOLDER_COLUMNS = 52, LEAST_CUT_COLUMNS = 20 };

const char *plus_or_minus(struct text_style style)
{
    return style.unicode ? "±" : "+-";
}

void write_estimate(struct writer *out, const struct estimate *estimate)
{
    int padding = FIGURE_COLUMNS - (int)strlen(estimate->figure.text);
    write_format(out, "%*s%s", padding, estimate->marked ? "~" : "", estimate->figure.text);
    if (estimate->error || (estimate->marked && estimate->column == ERRORS_ON_ESTIMATES)) {
        struct figure error = as_share(smaller(estimate->error, estimate->value), estimate->value);
        write_format(out, " %s%-4s", plus_or_minus(out->style),
                     error.text + strspn(error.text, "<>"));
    } else if (estimate->column != ERRORS_NOWHERE) {
        write_format(out, "%*s", ERROR_COLUMNS + text_columns(plus_or_minus(out->style)), "");
    }
    if (estimate->whole)
        write_format(out, " %4s", as_share(estimate->value, estimate->whole).text);
    write_text(out, "  ");
}

/* A place gives way to a long function, since half of either says little. */
void write_holder(struct writer *out, const struct holder_row *holder)
{
    int room = HOLDER_COLUMNS - write_clipped(out, holder->function, HOLDER_COLUMNS) - 2;
    if (*holder->place && room >= smaller(text_columns(holder->place), LEAST_CUT_COLUMNS)) {
        write_text(out, "  ");
        write_ink(out, INK_FAINT);
        write_clipped(out, holder->place, room);
        write_ink(out, INK_PLAIN);
    }
    write_text(out, "\n");
}

void site_summary_write(struct writer *out, const struct process *process)
{
    const struct call_sites *sites = &process->sites;
    if (sites->holders.count == 0)
        return;
    bool has_marks = false;
    bool has_error = false;
    FOR_EACH (holder, sites->holders) {
        has_marks |= holder->estimated;
        has_error |= holder->at_peak_bytes_error > 0;
    }
    struct estimate estimate = {.column = error_column_for(sites->only_sampled, has_error)};
    FOR_EACH (row, sites->rows)
        estimate.whole += row->cost.at_peak_bytes;

    write_text(out, "\n");
    write_inked(out, INK_STRONG, "Top holders at the peak");
    if (has_marks)
        write_format(out, " (%sestimated from sampled stacks)", sites->only_sampled ? "" : "~ is ");
    write_text(out, "\n");
    FOR_EACH (holder, sites->holders) {
        estimate.figure = as_bytes(holder->at_peak_bytes);
        estimate.value = holder->at_peak_bytes;
        estimate.error = holder->at_peak_bytes_error;
        estimate.marked = holder->estimated;
        write_estimate(out, &estimate);
        write_holder(out, holder);
    }
}
