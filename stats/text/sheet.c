#include "stats/text/sheet.h"

#include "stats/text/graph.h"

static void clear_line(struct sheet *sheet)
{
    sheet->line = writer_to_text(sheet->line_text, sizeof sheet->line_text);
}

void sheet_begin(struct sheet *sheet, struct writer *out)
{
    sheet->out = out;

    clear_line(sheet);
}

void sheet_line(struct sheet *sheet, const char *label, enum ink ink)
{
    if (ink != INK_PLAIN)
        write_ink(sheet->out, ink);
    write_paragraph(sheet->out, label, LABEL_COLUMNS, sheet->line_text);
    if (ink != INK_PLAIN)
        write_ink(sheet->out, INK_PLAIN);
    clear_line(sheet);
}

void sheet_heading(struct sheet *sheet)
{
    sheet_line(sheet, "heaptally:", INK_PLAIN);
    write_text(sheet->out, "\n");
}

void sheet_graph(struct sheet *sheet, const int64_t *values, int64_t top)
{
    write_format(sheet->out, "%*s", LABEL_COLUMNS, "");
    write_sparkline(sheet->out, values, GRAPH_COLUMNS, top);
    write_text(sheet->out, "\n");
}

void write_next_command(struct writer *out, const char *options, const char *path)
{
    bool is_option_or_pid = *path == '-' || !path[strspn(path, "0123456789")];
    write_format(out, "\n%-*sheaptally report %s%s%s", LABEL_COLUMNS, "Next", options,
                 *options ? " " : "", is_option_or_pid ? "./" : "");
    write_shell_word(out, path);
    write_text(out, "\n");
}

void sheet_metric(struct sheet *sheet, enum metric metric, int64_t value)
{
    write_format(&sheet->line, "%s: %s", metric_rows[metric].phrase, as_metric(metric, value).text);
    sheet_line(sheet, "Also", INK_PLAIN);
}
