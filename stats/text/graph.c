#include "stats/text/graph.h"

#include "stats/text/units.h"

enum { LEVELS = 8 };

size_t step_of(int64_t part, int64_t whole, size_t count)
{
    if (part <= 0 || whole <= 0)
        return 0;
    return part < whole ? (size_t)((wide)count * part / whole) : count - 1;
}

void write_sparkline(struct writer *out, const int64_t *values, size_t count, int64_t top)
{
    static const char *const blocks[LEVELS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const plain[LEVELS] = {"_", ".", ":", "-", "=", "+", "*", "#"};
    write_ink(out, INK_GRAPH);
    for (size_t i = 0; i < count; i++)
        write_text(out, (out->style.unicode ? blocks : plain)[step_of(values[i], top, LEVELS)]);
    write_ink(out, INK_PLAIN);
}

/* A point tells its interval's peak but not when that was, except for the process's own peak. The
 * heap is drawn as steady until the interval's last column, which is how an idle program looks. */
static void columns_of(const struct process *process, bool of_mapped, int64_t *values, size_t count)
{
    size_t column = 0;
    int64_t live_bytes =
        of_mapped ? process->mapped.inherited_bytes : process->totals.inherited_bytes;
    int64_t peak_ns = of_mapped ? process->mapped.peak_time_ns : process->totals.peak_time_ns;
    int64_t start_ns = 0;
    values[0] = live_bytes;
    FOR_EACH (point, process->timeline) {
        size_t last = step_of(point->time_ns, process->duration_ns, count);
        while (column < last)
            values[++column] = live_bytes;
        bool holds_peak = peak_ns >= start_ns && peak_ns <= point->time_ns;
        size_t highest = holds_peak ? step_of(peak_ns, process->duration_ns, count) : column;
        values[highest] =
            larger(values[highest], of_mapped ? point->mapped_peak_bytes : point->peak_bytes);
        live_bytes = of_mapped ? point->mapped_bytes : point->live_bytes;
        start_ns = point->time_ns;
        for (size_t i = highest; i <= column; i++)
            values[i] = larger(values[i], live_bytes);
    }
    while (column + 1 < count)
        values[++column] = live_bytes;
}

void footprint_columns(const struct process *process, int64_t *values, size_t count)
{
    columns_of(process, false, values, count);
}

void mapped_columns(const struct process *process, int64_t *values, size_t count)
{
    columns_of(process, true, values, count);
}

struct bar as_bar(struct text_style style, int64_t part, int64_t whole, int columns)
{
    static const char *const eighths[LEVELS] = {"▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    struct bar bar;
    struct writer out = writer_to_text(bar.text, sizeof bar.text);
    if (part <= 0)
        return bar;
    size_t step = step_of(part, whole, LEVELS * (size_t)smaller(columns, MAX_BAR_COLUMNS));
    for (size_t i = 0; i < step / LEVELS; i++)
        write_text(&out, style.unicode ? eighths[LEVELS - 1] : "#");
    write_text(&out, style.unicode                 ? eighths[step % LEVELS]
                     : step % LEVELS >= LEVELS / 2 ? "#"
                                                   : ".");
    return bar;
}
