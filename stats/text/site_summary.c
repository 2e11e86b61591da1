#include "stats/text/site_summary.h"

#include "stats/text/paragraph.h"

#include <string.h>

enum { FIGURE_COLUMNS = 12, ERROR_COLUMNS = 5, HOLDER_COLUMNS = 52, LEAST_CUT_COLUMNS = 20 };
enum { PLACE_BYTES = 256 };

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

/* The share comes first, where no cut can take it. */
const char *place_under(const char *caller, int64_t bytes, int64_t whole, bool estimated,
                        struct scratch *scratch)
{
    char text[PLACE_BYTES];
    struct writer out = writer_to_text(text, sizeof text);
    if (whole > 0 && bytes > 0 && bytes < whole)
        write_format(&out, "%s%s ", estimated ? "~" : "", as_share(bytes, whole).text);
    write_text(&out, "under ");
    write_text(&out, caller);
    return scratch_text(scratch, text, sizeof text);
}

enum shown { SHOWN_SHARE, SHOWN_CHANGE, SHOWN_RATE };

static void write_holders(struct writer *out, const char *title, holder_list holders,
                          bool only_sampled, enum shown shown)
{
    if (holders.count == 0)
        return;
    bool has_marks = false;
    bool has_error = false;
    FOR_EACH (holder, holders) {
        has_marks |= holder->estimated;
        has_error |= holder->error > 0;
    }
    write_text(out, "\n");
    write_inked(out, INK_STRONG, title);
    if (has_marks)
        write_format(out, " (%sestimated from sampled stacks)", only_sampled ? "" : "~ is ");
    write_text(out, "\n");
    FOR_EACH (holder, holders) {
        int64_t bytes = holder->bytes;
        struct figure figure = shown == SHOWN_SHARE    ? as_bytes(bytes)
                               : shown == SHOWN_CHANGE ? as_bytes_change(bytes)
                                                       : as_rate(holder->bytes_per_hour);
        write_estimate(out, &(struct estimate){
                                .figure = figure,
                                .value = larger(bytes, -bytes),
                                .error = holder->error,
                                .whole = shown == SHOWN_SHARE ? holder->whole_bytes : 0,
                                .marked = holder->estimated,
                                .column = error_column_for(only_sampled, has_error),
                            });
        write_holder(out, holder);
    }
}

void site_summary_write(struct writer *out, const struct process *process)
{
    const struct call_sites *sites = &process->sites;
    write_holders(out, "Top holders at the peak", sites->holders, sites->only_sampled, SHOWN_SHARE);
    if (sites->holders.count > 0 && sites->holders.rows->advice) {
        write_text(out, "    ");
        write_inked(out, INK_FAINT, sites->holders.rows->advice);
        write_text(out, "\n");
    }
    write_holders(out, "Still rising, the most gained first", sites->growers, false, SHOWN_RATE);
    char title[PLACE_BYTES];
    struct writer line = writer_to_text(title, sizeof title);
    if (sites->changed_since)
        write_format(&line, "Changed since snapshot %ld", sites->changed_since);
    else
        write_text(&line, process->attachment.measured ? "Grown since the attach"
                                                       : "Changed since the start");
    write_holders(out, title, sites->changes, sites->only_sampled, SHOWN_CHANGE);
}
