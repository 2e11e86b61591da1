#include "report/top/process_page.h"

#include "report/live/steer.h"
#include "report/top/chart.h"
#include "report/top/grid_view.h"
#include "report/top/tabs.h"
#include "stats/text/phrases.h"

#include <curses.h>

enum {
    MAX_READINGS = 1024,
    HEAD_ROWS = 4,
    LEAST_CHART_ROWS = 4,
    MOST_CHART_ROWS = 16,
    LEAST_CHART_COLUMNS = 30
};

struct process_page {
    struct watch watch;
    GError *trouble; /* why the latest reading failed */
    struct symbols *symbols;
    struct grid grids[TAB_COUNT];
    enum tab_id tab;
    bool zoomed;
    GArray *readings; /* of struct timeline_point */
    struct timeline_point mark;
};

static struct timeline_point present(const struct process *process)
{
    return (struct timeline_point){process->duration_ns, process->totals.live_bytes,
                                   process->totals.peak_bytes, process->memory.rss_bytes};
}

static void fill(struct process_page *page, enum tab_id tab)
{
    struct process *process = &page->watch.process;
    if (tab == TAB_SITES)
        symbols_resolve(page->symbols, process, &page->watch.scratch);
    grid_begin(&page->grids[tab], process->duration_ns);
    tabs[tab].fill(&page->grids[tab], process);
    grid_end(&page->grids[tab]);
}

static void start_afresh(struct process_page *page)
{
    for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
        grid_clear(&page->grids[tab]);
    g_array_set_size(page->readings, 0);
    page->mark = present(&page->watch.process);
}

static void remember(struct process_page *page)
{
    struct timeline_point point = present(&page->watch.process);
    if (page->readings->len == MAX_READINGS)
        g_array_remove_index(page->readings, 0);
    g_array_append_val(page->readings, point);
    for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
        if (tab != TAB_SITES)
            fill(page, tab);
}

/* Sites are the costly part of a record, so they are read only while they are shown. */
void process_page_read(struct process_page *page)
{
    struct watch *watch = &page->watch;
    int64_t readings = watch->readings;
    int64_t start_unix_ns = watch->process.start_unix_ns;
    bool wants_sites = page->tab == TAB_SITES;
    g_clear_error(&page->trouble);
    if (!watch_read(watch, wants_sites ? RECORD_WHOLE : RECORD_WITHOUT_SITES, &page->trouble))
        return;
    bool is_new_image = readings == 0 || watch->process.start_unix_ns != start_unix_ns;
    if (is_new_image)
        start_afresh(page);
    if (is_new_image || watch->readings != readings)
        remember(page);
    const struct grid *sites = &page->grids[TAB_SITES];
    if (wants_sites && watch->has_sites &&
        (sites->readings == 0 || sites->time_ns != watch->process.duration_ns))
        fill(page, TAB_SITES);
}

struct process_page *process_page_open(const struct found_record *record, GError **error)
{
    struct process_page *page = g_new0(struct process_page, 1);
    page->watch.record = *record;
    page->symbols = symbols_new();
    page->readings = g_array_new(FALSE, FALSE, sizeof(struct timeline_point));
    for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
        grid_create(&page->grids[tab], tabs[tab].name_title, tabs[tab].columns);
    grid_sort_by(&page->grids[TAB_EPOCHS], BY_NAME, true);
    process_page_read(page);
    if (!page->trouble)
        return page;
    fail(error, "%s", page->trouble->message);
    process_page_close(page);
    return NULL;
}

void process_page_close(struct process_page *page)
{
    for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
        grid_destroy(&page->grids[tab]);
    g_array_unref(page->readings);
    symbols_free(page->symbols);
    g_clear_error(&page->trouble);
    watch_release(&page->watch);
    g_free(page);
}

static void draw_title(const struct process *process, int row)
{
    char text[1024];
    struct writer out = writer_to_text(text, sizeof text);
    write_process_name(&out, process);
    write_text(&out, " ");
    if (process->state == PROCESS_RUNNING)
        write_text(&out, "up");
    else
        write_ending(&out, process);
    struct pen pen = pen_at(row, 0);
    pen_fill(pen, LOOK_BAR, " ");
    pen_format(&pen, LOOK_BAR, " %s%s %s, in phase %s", text,
               process->state == PROCESS_RUNNING ? "" : " after",
               as_duration(process->duration_ns).text,
               process->current_phase ? process->current_phase : "");
}

/* Figures stand in fixed places, so that they do not jump as they change. One that does not fit is
 * left out. */
static void draw_figure(int row, int place, const char *label, enum look look, struct figure figure)
{
    static const int starts[] = {1, 20, 39, 57};
    enum { FIGURE_COLUMNS = 9 };
    struct pen pen = pen_at(row, starts[place]);
    if (place > 0 && pen.column + (int)strlen(label) + FIGURE_COLUMNS > pen.end)
        return;
    pen_write(&pen, LOOK_FAINT, label);
    pen_write(&pen, look, figure.text);
}

static void draw_sizes(const struct process_page *page, int row)
{
    struct timeline_point now = present(&page->watch.process);
    int64_t growth = now.live_bytes - page->mark.live_bytes;
    draw_figure(row, 0, "Heap     ", LOOK_STRONG, as_bytes(now.live_bytes));
    draw_figure(row, 1, "Peak    ", LOOK_STRONG, as_bytes(now.peak_bytes));
    draw_figure(row, 2, "RSS     ", LOOK_STRONG, as_bytes_or_dash(now.rss_bytes));
    draw_figure(row, 3, "Growth ", look_of_growth(growth), as_bytes_change(growth));
}

static void draw_rates(const struct watch *watch, int row)
{
    struct rates rates = watch->process.state == PROCESS_RUNNING ? watch->rates : (struct rates){0};
    draw_figure(row, 0, "Allocs/s ", LOOK_PLAIN, as_rough_count(rates.allocations));
    draw_figure(row, 1, "Frees/s ", LOOK_PLAIN, as_rough_count(rates.frees));
    draw_figure(row, 2, "Bytes/s ", LOOK_PLAIN, as_bytes(rates.allocated_bytes));
    draw_figure(row, 3, "Blocks ", LOOK_PLAIN, as_short_count(watch->process.totals.live_blocks));
}

/* The one thing that the user most needs to know, if there is any. */
static void draw_notice(const struct process_page *page, int row)
{
    const struct process *process = &page->watch.process;
    struct pen pen = pen_at(row, 1);
    if (page->trouble)
        pen_format(&pen, LOOK_WARNING, "Not updated: %s", page->trouble->message);
    else if (process->state == PROCESS_KILLED && !process->signal)
        pen_format(&pen, LOOK_WARNING, "To save these figures: heaptally report %d",
                   page->watch.record.entry.id.pid);
    else if (process->limit.measured)
        pen_format(&pen, LOOK_WARNING, "A limit of %s was met at %s; failed requests: %s",
                   as_bytes(process->limit.limit_bytes).text,
                   as_duration(process->limit.time_ns).text, as_count(process->totals.failed).text);
    else if (process->warnings.count > 0)
        pen_format(&pen, LOOK_WARNING, "Warning: %s", process->warnings.rows[0]);
}

static void draw_tabs(const struct process_page *page, int row)
{
    enum { ALL_TABS_COLUMNS = 58 };
    struct pen pen = pen_at(row, 0);
    for (enum tab_id tab = 0; tab < TAB_COUNT; tab++) {
        if (tab == page->tab)
            pen_format(&pen, LOOK_BAR, " %u %s ", tab + 1, tabs[tab].title);
        else if (COLS >= ALL_TABS_COLUMNS)
            pen_format(&pen, LOOK_FAINT, " %u %s ", tab + 1, tabs[tab].title);
    }
    const struct grid *grid = &page->grids[page->tab];
    g_autofree char *span =
        g_strdup_printf("growth over %s ", as_duration(grid->time_ns - grid->marked_ns).text);
    if (grid->time_ns > grid->marked_ns)
        pen_write_right(&pen, LOOK_FAINT, span);
}

void process_page_draw(struct process_page *page, struct band band)
{
    draw_title(&page->watch.process, band.row);
    draw_sizes(page, band.row + 1);
    draw_rates(&page->watch, band.row + 2);
    draw_notice(page, band.row + 3);
    struct band chart = {band.row + HEAD_ROWS,
                         MIN((band.rows - HEAD_ROWS) * 2 / 5, MOST_CHART_ROWS)};
    if (chart.rows < LEAST_CHART_ROWS || COLS < LEAST_CHART_COLUMNS)
        chart.rows = 0;
    else if (page->zoomed)
        chart_draw_recent(page->readings, page->watch.process.totals.peak_bytes, chart);
    else
        chart_draw_life(&page->watch.process, chart);
    int row = chart.row + chart.rows + (chart.rows > LEAST_CHART_ROWS);
    draw_tabs(page, row);
    grid_draw(&page->grids[page->tab], (struct band){row + 1, band.row + band.rows - row - 1},
              tabs[page->tab].when_empty);
}

static void mark(struct process_page *page)
{
    page->mark = present(&page->watch.process);
    for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
        grid_mark(&page->grids[tab]);
    if (page->tab != TAB_SITES)
        grid_clear(&page->grids[TAB_SITES]);
}

bool process_page_press(struct process_page *page, int key)
{
    enum tab_id before = page->tab;
    if (key >= '1' && key < '1' + TAB_COUNT)
        page->tab = (enum tab_id)(key - '1');
    else if (key == '\t' || key == KEY_RIGHT)
        page->tab = (page->tab + 1) % TAB_COUNT;
    else if (key == KEY_BTAB || key == KEY_LEFT)
        page->tab = (page->tab + TAB_COUNT - 1) % TAB_COUNT;
    else if (key == 'z')
        page->zoomed = !page->zoomed;
    else if (key == '0')
        mark(page);
    else
        grid_press(&page->grids[page->tab], key);
    return page->tab == TAB_SITES && before != TAB_SITES;
}

char *process_page_snapshot(struct process_page *page)
{
    struct scratch scratch = {0};
    struct snapshot snapshot;
    g_autoptr(GError) error = NULL;
    bool saved =
        steer_snapshot(&page->watch.record, &(struct snapshot_plan){.symbols = page->symbols},
                       &scratch, &snapshot, &error);
    scratch_release(&scratch);
    if (!saved)
        return g_strdup_printf("No snapshot: %s", error->message);
    g_autofree char *name = g_path_get_basename(snapshot.path);
    g_autofree char *folder = g_path_get_dirname(snapshot.path);
    return g_strdup_printf("Saved %s in %s", name, folder);
}
