#include "report/top/chart.h"

#include "stats/text/graph.h"
#include "stats/text/mapped_summary.h"
#include "stats/text/units.h"

#include <curses.h>

/* An RSS further above the peak than this would flatten the heap, and is left off the chart. */
enum { AXIS_COLUMN = 10, EIGHTHS = 8, MOST_RSS_PER_PEAK = 4, NO_COLUMN = -1 };

struct chart {
    struct band band; /* without the axis */
    int count;
    int64_t *heap;
    int64_t *rss;
    int64_t *mapped;
    int64_t floor_bytes;
    int64_t top_bytes;
    int64_t peak_bytes;
    int marked; /* a column, or NO_COLUMN */
};

static int room_for_columns(void)
{
    return MAX(COLS - AXIS_COLUMN - 2, 1);
}

static struct chart chart_begin(struct band band, int count, int64_t peak_bytes)
{
    return (struct chart){.band = {band.row, band.rows - 1},
                          .count = count,
                          .heap = g_new0(int64_t, (size_t)count),
                          .rss = g_new0(int64_t, (size_t)count),
                          .mapped = g_new0(int64_t, (size_t)count),
                          .peak_bytes = peak_bytes,
                          .marked = NO_COLUMN};
}

static int64_t height_of(const struct chart *chart, int64_t bytes)
{
    if (bytes <= 0)
        return 0;
    return 1 + (int64_t)step_of(bytes - chart->floor_bytes, chart->top_bytes - chart->floor_bytes,
                                (size_t)chart->band.rows * EIGHTHS);
}

/* Rows count from the bottom. -1 is off the scale. */
static int64_t row_of(const struct chart *chart, int64_t bytes)
{
    if (bytes <= 0 || bytes < chart->floor_bytes || bytes > chart->top_bytes)
        return -1;
    return (height_of(chart, bytes) - 1) / EIGHTHS;
}

static void draw_cell(const struct chart *chart, struct pen *pen, int row, int column)
{
    int64_t filled = CLAMP(height_of(chart, chart->heap[column]) - row * EIGHTHS, 0, EIGHTHS);
    bool has_rss = row_of(chart, chart->rss[column]) == row;
    if (column == chart->marked && row == chart->band.rows - 1)
        pen_write(pen, LOOK_WARNING, glyph("▼", "v"));
    else if (column == chart->marked)
        pen_write(pen, LOOK_WARNING, filled ? glyph_filled(filled) : glyph("┆", ":"));
    else if (has_rss && filled % EIGHTHS == 0)
        pen_write(pen, filled ? LOOK_IN_HEAP : LOOK_RSS, glyph("·", "."));
    else if (filled == 0 && row_of(chart, chart->mapped[column]) == row)
        pen_write(pen, LOOK_PLAIN, glyph("━", "="));
    else if (filled == 0 && row_of(chart, chart->peak_bytes) == row)
        pen_write(pen, LOOK_WARNING, glyph("╌", "-"));
    else
        pen_write(pen, LOOK_HEAP, glyph_filled(filled));
}

static void draw_label(const struct chart *chart, struct pen pen, int row)
{
    if (row == row_of(chart, chart->peak_bytes))
        pen_write_right(&pen, LOOK_WARNING, as_bytes(chart->peak_bytes).text);
    else if (row == chart->band.rows - 1)
        pen_write_right(&pen, LOOK_FAINT, as_bytes(chart->top_bytes).text);
}

static void draw_axis(const struct chart *chart, const char *span)
{
    int row = chart->band.row + chart->band.rows;
    pen_write_right(&(struct pen){row, 0, AXIS_COLUMN - 1}, LOOK_FAINT,
                    as_bytes(chart->floor_bytes).text);
    struct pen pen = {row, AXIS_COLUMN, COLS - 1};
    pen_write(&pen, LOOK_FAINT, glyph("└", "+"));
    pen_fill(pen, LOOK_FAINT, glyph("─", "-"));
    pen.column++;
    pen_format(&pen, LOOK_HEAP, " %s heap ", glyph_filled(EIGHTHS));
    if (row_of(chart, chart->peak_bytes) >= 0)
        pen_format(&pen, LOOK_WARNING, " %s peak ", glyph("╌", "-"));
    if (row_of(chart, chart->mapped[chart->count - 1]) >= 0)
        pen_format(&pen, LOOK_PLAIN, " %s mapped ", glyph("━", "="));
    if (row_of(chart, chart->rss[chart->count - 1]) >= 0)
        pen_format(&pen, LOOK_RSS, " %s RSS ", glyph("·", "."));
    pen.end--;
    pen_write_right(&pen, LOOK_FAINT, span);
}

static void chart_finish(struct chart *chart, const char *span_words, int64_t span_ns)
{
    for (int row = 0; row < chart->band.rows; row++) {
        int screen_row = chart->band.row + chart->band.rows - 1 - row;
        draw_label(chart, (struct pen){screen_row, 0, AXIS_COLUMN - 1}, row);
        struct pen pen = pen_at(screen_row, AXIS_COLUMN);
        pen_write(&pen, LOOK_FAINT, glyph("│", "|"));
        pen.column += room_for_columns() - chart->count;
        for (int column = 0; column < chart->count; column++)
            draw_cell(chart, &pen, row, column);
    }
    g_autofree char *span = g_strdup_printf(" %s %s ", span_words, as_duration(span_ns).text);
    draw_axis(chart, span);
    g_free(chart->heap);
    g_free(chart->rss);
    g_free(chart->mapped);
}

void chart_draw_life(const struct process *process, const struct moment_row *marked,
                     struct band band)
{
    struct chart chart = chart_begin(band, room_for_columns(), process->totals.peak_bytes);
    footprint_columns(process, chart.heap, (size_t)chart.count);
    FOR_EACH (point, process->timeline)
        chart.rss[step_of(point->time_ns, process->duration_ns, (size_t)chart.count)] =
            point->rss_bytes;
    int64_t most_rss_bytes = 0;
    for (int column = 0; column < chart.count; column++) {
        if (column > 0 && chart.rss[column] == 0)
            chart.rss[column] = chart.rss[column - 1];
        most_rss_bytes = larger(most_rss_bytes, chart.rss[column]);
    }
    if (mapped_matters(process))
        mapped_columns(process, chart.mapped, (size_t)chart.count);
    chart.top_bytes = mapped_leads(process) ? process->mapped.peak_bytes : chart.peak_bytes;
    if (most_rss_bytes / MOST_RSS_PER_PEAK <= chart.top_bytes)
        chart.top_bytes = larger(chart.top_bytes, most_rss_bytes);
    if (marked)
        chart.marked = (int)step_of(marked->time_ns, process->duration_ns, (size_t)chart.count);
    chart_finish(&chart, "all", process->duration_ns);
}

void chart_draw_recent(const GArray *readings, int64_t peak_bytes, struct band band)
{
    if (readings->len == 0)
        return;
    struct chart chart = chart_begin(band, MIN((int)readings->len, room_for_columns()), peak_bytes);
    const struct timeline_point *points =
        &g_array_index(readings, struct timeline_point, readings->len - (guint)chart.count);
    chart.floor_bytes = points[0].live_bytes;
    for (int column = 0; column < chart.count; column++) {
        chart.heap[column] = points[column].live_bytes;
        chart.floor_bytes = smaller(chart.floor_bytes, chart.heap[column]);
        chart.top_bytes = larger(chart.top_bytes, chart.heap[column]);
    }
    chart_finish(&chart, "last", larger(points[chart.count - 1].time_ns - points[0].time_ns, 0));
}
