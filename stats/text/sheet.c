#include "stats/text/sheet.h"

#include "stats/strings.h"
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

void sheet_swapped_allocator(struct sheet *sheet, const struct process *process)
{
    /* One that the program brought goes by the name of its file, such as libjemalloc.so.2. */
    const char *name = process->allocator ? process->allocator : "";
    bool throughout = strcmp(name, "jemalloc") == 0;
    if (!throughout && !starts_with(name, "jemalloc, "))
        return;
    write_format(&sheet->line, "%s; for its own RSS use %s=native",
                 throughout ? "jemalloc, not its own" : "jemalloc at first",
                 process->run_pid ? "--allocator" : "HEAPTALLY_ALLOCATOR");
    sheet_line(sheet, "Allocator", INK_PLAIN);
}

void sheet_metric(struct sheet *sheet, enum metric metric, int64_t value)
{
    write_format(&sheet->line, "%s: %s", metric_rows[metric].phrase, as_metric(metric, value).text);
    sheet_line(sheet, "Also", INK_PLAIN);
}
