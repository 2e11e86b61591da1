#include "report/top/grid_view.h"

#include "stats/text/graph.h"
#include "stats/text/paragraph.h"

#include <curses.h>

enum {
    LEAST_NAME_COLUMNS = 20,
    AMPLE_NAME_COLUMNS = 44,
    LEAST_CUT_NOTE_COLUMNS = 22,
    ESSENTIAL_COLUMNS = 4,
    TREND_COLUMNS = TREND_POINTS + 2
};

/* Widths include the gap before a figure, and an estimate's mark. */
static const struct {
    struct figure (*as_figure)(int64_t);
    int width;
} forms[MEASURE_COUNT] = {
    [MEASURE_LIVE] = {as_bytes, 10},
    [MEASURE_GROWTH] = {as_bytes_change, 11},
    [MEASURE_PEAK] = {as_bytes, 10},
    [MEASURE_BLOCKS] = {as_rough_count, 9},
    [MEASURE_ALLOCATIONS] = {as_rough_count, 13},
    [MEASURE_ALLOCATED] = {as_bytes, 11},
    [MEASURE_ALLOCATION_RATE] = {as_rough_count, 10},
    [MEASURE_BYTE_RATE] = {as_bytes, 10},
    [MEASURE_RSS] = {as_bytes_or_dash, 10},
    [MEASURE_RISING] = {as_rate, 14},
    [MEASURE_MAPPED] = {as_bytes_or_dash, 10},
    [MEASURE_MOMENT] = {as_bytes, 10},
    [MEASURE_PINNED] = {as_bytes_or_dash, 10},
};

struct layout {
    int name_end;
    int columns;
    bool has_trend;
};

static int width_of(const struct grid *grid, int column)
{
    return forms[grid->columns[column].measure].width;
}

/* The first columns come before the trend, and long names before the other columns. */
static struct layout lay_out(const struct grid *grid)
{
    struct layout layout = {.name_end = COLS};
    for (; grid->columns[layout.columns].title; layout.columns++) {
        if (layout.columns == ESSENTIAL_COLUMNS &&
            layout.name_end - TREND_COLUMNS >= LEAST_NAME_COLUMNS) {
            layout.has_trend = true;
            layout.name_end -= TREND_COLUMNS;
        }
        int least = layout.columns == 0                  ? LEAST_NAME_COLUMNS / 2
                    : layout.columns < ESSENTIAL_COLUMNS ? LEAST_NAME_COLUMNS
                                                         : AMPLE_NAME_COLUMNS;
        if (layout.name_end - width_of(grid, layout.columns) < least)
            break;
        layout.name_end -= width_of(grid, layout.columns);
    }
    return layout;
}

static const char *sort_mark(const struct grid *grid, int column)
{
    if (grid->sort != column)
        return "";
    return grid->reversed != (column == BY_NAME) ? glyph("▲", "^") : glyph("▼", "v");
}

static void draw_titles(const struct grid *grid, struct layout layout, int row)
{
    struct pen pen = {row, 1, layout.name_end};
    pen_format(&pen, LOOK_STRONG, "%s%s", grid->name_title, sort_mark(grid, BY_NAME));
    for (int column = 0; column < layout.columns; column++) {
        pen = (struct pen){row, pen.end, pen.end + width_of(grid, column)};
        g_autofree char *title =
            g_strconcat(sort_mark(grid, column), grid->columns[column].title, NULL);
        pen_write_right(&pen, LOOK_STRONG, title);
    }
    pen = pen_at(row, pen.end);
    if (layout.has_trend)
        pen_write(&pen, LOOK_STRONG, "  Trend");
}

enum look look_of_growth(int64_t bytes)
{
    return bytes > 0 ? LOOK_GROWING : bytes < 0 ? LOOK_SHRINKING : LOOK_FAINT;
}

/* Scaled to its own range, so that slow growth shows; a steady row stays blank. */
static void draw_trend(struct pen *pen, enum look look, const int64_t *trend)
{
    int64_t low = trend[0];
    int64_t high = trend[0];
    for (int i = 1; i < TREND_POINTS; i++) {
        low = smaller(low, trend[i]);
        high = larger(high, trend[i]);
    }
    for (int i = 0; i < TREND_POINTS && low < high; i++)
        pen_write(pen, look, glyph_filled(1 + (int64_t)step_of(trend[i] - low, high - low, 7)));
}

/* A note gives way to a long name, unless it says why the row is dormant. */
static void draw_name(struct pen *pen, const struct grid_row *row, enum look look,
                      enum look note_look)
{
    g_autofree char *note = row->note ? g_strconcat("  ", row->note, NULL) : NULL;
    int kept_for_note = row->dormant ? text_columns(note) : 0;
    pen->end -= kept_for_note;
    pen_write(pen, look, row->name);
    pen->end += kept_for_note;
    if (pen->end - pen->column >= MIN(text_columns(note), LEAST_CUT_NOTE_COLUMNS))
        pen_write(pen, note_look, note);
}

static void draw_row(const struct grid *grid, struct layout layout, int index, int screen_row)
{
    const struct grid_row *row = grid->rows->pdata[index];
    bool uniform = index == grid->chosen || row->dormant;
    enum look look = index == grid->chosen ? LOOK_CHOSEN : row->dormant ? LOOK_FAINT : LOOK_PLAIN;
    pen_fill(pen_at(screen_row, 0), look, " ");
    struct pen pen = {screen_row, 1, layout.name_end};
    draw_name(&pen, row, look, uniform ? look : LOOK_FAINT);
    for (int column = 0; column < layout.columns; column++) {
        enum measure measure = grid->columns[column].measure;
        int64_t value = row->values[measure];
        g_autofree char *text = g_strconcat(row->estimated[measure] && value ? "~" : "",
                                            forms[measure].as_figure(value).text, NULL);
        bool marked = !uniform && (measure == MEASURE_GROWTH || value == 0);
        pen = (struct pen){screen_row, pen.end, pen.end + width_of(grid, column)};
        pen_write_right(&pen, marked ? look_of_growth(value) : look, text);
    }
    pen = pen_at(screen_row, pen.end + 2);
    if (layout.has_trend)
        draw_trend(&pen, uniform ? look : LOOK_HEAP, row->trend);
}

static void draw_detail(const struct grid *grid, int row)
{
    struct pen pen = pen_at(row, 1);
    if ((int)grid->rows->len > grid->shown)
        pen_format(&pen, LOOK_FAINT, "%d/%u  ", grid->chosen + 1, grid->rows->len);
    pen_write(&pen, LOOK_PLAIN, grid_chosen(grid)->detail);
}

void grid_draw(struct grid *grid, struct band band, const char *when_empty)
{
    if (band.rows < 2)
        return;
    struct layout layout = lay_out(grid);
    draw_titles(grid, layout, band.row);
    int count = (int)grid->rows->len;
    if (count == 0) {
        struct pen pen = pen_at(band.row + 1, 1);
        pen_write(&pen, LOOK_FAINT, when_empty);
        return;
    }
    bool has_detail = band.rows > 3;
    grid->shown = band.rows - 1 - has_detail;
    grid->first = CLAMP(grid->first, grid->chosen - grid->shown + 1, grid->chosen);
    grid->first = MAX(MIN(grid->first, count - grid->shown), 0);
    for (int i = 0; i < grid->shown && grid->first + i < count; i++)
        draw_row(grid, layout, grid->first + i, band.row + 1 + i);
    if (has_detail)
        draw_detail(grid, band.row + band.rows - 1);
}

/* Through the name and the columns that are on the screen, round and round. */
static void sort_sideways(struct grid *grid, int step)
{
    int choices = lay_out(grid).columns + 1;
    grid_sort_by(grid, (grid->sort + 1 + step + choices) % choices - 1, false);
}

static void sort_by_measure(struct grid *grid, enum measure measure)
{
    for (int column = 0; grid->columns[column].title; column++)
        if (grid->columns[column].measure == measure)
            grid_sort_by(grid, column, false);
}

void grid_press(struct grid *grid, int key)
{
    const struct {
        int key;
        int rows;
    } moves[] = {{KEY_UP, -1},
                 {'k', -1},
                 {KEY_DOWN, 1},
                 {'j', 1},
                 {KEY_PPAGE, -grid->shown},
                 {KEY_NPAGE, grid->shown},
                 {KEY_HOME, -INT_MAX},
                 {KEY_END, INT_MAX}};
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        if (key == moves[i].key)
            grid_move(grid, moves[i].rows);
    if (key == '<' || key == ',')
        sort_sideways(grid, -1);
    else if (key == '>' || key == '.')
        sort_sideways(grid, 1);
    else if (key == 'g')
        sort_by_measure(grid, MEASURE_GROWTH);
    else if (key == 'G')
        sort_by_measure(grid, MEASURE_RISING);
    else if (key == 'r')
        grid_sort_by(grid, grid->sort, !grid->reversed);
}
