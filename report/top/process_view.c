#include "report/top/process_view.h"

#include "report/analysis/chosen_moment.h"
#include "report/analysis/symbols/symbols.h"
#include "report/input/request.h"
#include "report/top/chart.h"
#include "report/top/grid_view.h"
#include "report/top/head.h"
#include "report/top/tabs.h"
#include "stats/text/mapped_summary.h"

#include <curses.h>

enum { MAX_READINGS = 1024, LEAST_CHART_ROWS = 4, MOST_CHART_ROWS = 16, LEAST_CHART_COLUMNS = 30 };

struct process_view {
    struct watch watch;
    GError *trouble; /* why the latest reading failed */
    struct grid grids[TAB_COUNT];
    enum tab_id tab;
    int64_t peak_rank;      /* of the one whose holders the sites show; 0 until the user asks */
    struct moment_row peak; /* that one, with no holdings */
    bool is_turned;         /* the sites lack the figure that the user has just asked for */
    bool zoomed;
    GArray *readings; /* of struct timeline_point */
    struct timeline_point base;
};

static struct timeline_point present(const struct process *process)
{
    return (struct timeline_point){process->duration_ns,       process->totals.live_bytes,
                                   process->totals.peak_bytes, process->memory.rss_bytes,
                                   process->mapped.live_bytes, process->mapped.peak_bytes};
}

/* After the lowest peak comes the highest again. */
static void choose_peak(struct process_view *view, struct process *process, struct scratch *scratch)
{
    struct moment_request request = {"peak", MOMENT_PEAK, .number = view->peak_rank};
    if (request.number > 1 &&
        profile_choose_moment(&(struct profile){{process, 1}}, &request, false, scratch, NULL)) {
        const struct moment_row *found = &process->sites.chosen.moment;
        view->peak = (struct moment_row){MOMENT_PEAK, found->number, .time_ns = found->time_ns,
                                         .live_bytes = found->live_bytes};
        return;
    }
    if (view->peak_rank > 1)
        sites_turn_to(&view->grids[TAB_SITES], METRIC_PEAK);
    view->peak_rank = 1;
    view->peak = (struct moment_row){MOMENT_PEAK, 1, .time_ns = process->totals.peak_time_ns,
                                     .live_bytes = process->totals.peak_bytes};
}

static void fill(struct process_view *view, enum tab_id tab)
{
    if (tabs[tab].needs_sites)
        symbols_resolve(&view->watch.process, &view->watch.scratch);
    /* The last reading of a process that has ended must serve for every moment. */
    struct process shown = view->watch.process;
    AUTO_RELEASED struct scratch scratch = {0};
    if (tab == TAB_SITES && view->peak_rank)
        choose_peak(view, &shown, &scratch);
    view->is_turned &= tab != TAB_SITES;
    grid_begin(&view->grids[tab], shown.duration_ns);
    tabs[tab].fill(&view->grids[tab], &shown);
    grid_end(&view->grids[tab]);
}

static void start_afresh(struct process_view *view)
{
    for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
        grid_clear(&view->grids[tab]);
    g_array_set_size(view->readings, 0);
    view->base = present(&view->watch.process);
}

static void remember(struct process_view *view)
{
    struct timeline_point point = present(&view->watch.process);
    if (view->readings->len == MAX_READINGS)
        g_array_remove_index(view->readings, 0);
    g_array_append_val(view->readings, point);
    for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
        if (!tabs[tab].needs_sites)
            fill(view, tab);
}

void process_view_read(struct process_view *view)
{
    struct watch *watch = &view->watch;
    int64_t readings = watch->readings;
    int64_t start_unix_ns = watch->process.start_unix_ns;
    bool wants_sites = tabs[view->tab].needs_sites;
    g_clear_error(&view->trouble);
    if (!watch_read(watch, wants_sites ? RECORD_WHOLE : RECORD_WITHOUT_SITES, &view->trouble))
        return;
    bool is_new_image = readings == 0 || watch->process.start_unix_ns != start_unix_ns;
    if (is_new_image)
        start_afresh(view);
    if (is_new_image || watch->readings != readings)
        remember(view);
    const struct grid *sites = &view->grids[view->tab];
    if (wants_sites && watch->has_sites &&
        (view->is_turned || sites->readings == 0 || sites->time_ns != watch->process.duration_ns))
        fill(view, view->tab);
}

struct process_view *process_view_open(const struct found_record *record, GError **error)
{
    struct process_view *view = g_new0(struct process_view, 1);
    view->watch.record = *record;
    view->readings = g_array_new(FALSE, FALSE, sizeof(struct timeline_point));
    for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
        grid_create(&view->grids[tab], tabs[tab].name_title, tabs[tab].columns);
    grid_sort_by(&view->grids[TAB_EPOCHS], BY_NAME, true);
    process_view_read(view);
    if (!view->trouble && mapped_leads(&view->watch.process)) {
        view->tab = TAB_MAPPED;
        process_view_read(view);
    }
    if (!view->trouble)
        return view;
    fail(error, "%s", view->trouble->message);
    process_view_close(view);
    return NULL;
}

void process_view_close(struct process_view *view)
{
    for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
        grid_destroy(&view->grids[tab]);
    g_array_unref(view->readings);
    symbols_forget();
    g_clear_error(&view->trouble);
    scratch_release(&view->watch.scratch);
    g_free(view);
}

/* What the column that the user has asked for is of. */
static void draw_legend(const struct process_view *view, struct pen *pen)
{
    const struct process *process = &view->watch.process;
    if (view->peak_rank) {
        g_autofree char *name = moment_name(&view->peak);
        pen_format(pen, LOOK_STRONG, "Holders of %s in %s", as_bytes(view->peak.live_bytes).text,
                   name);
    } else if (process->pinning.measured) {
        pen_format(pen, LOOK_STRONG,
                   "Pinners of %s%s that is free, but shares pages with live blocks",
                   process->pinning.incomplete ? "at least " : "",
                   as_bytes(process->pinning.pinned_bytes).text);
    } else {
        pen_format(pen, LOOK_WARNING, "Pinners are not known: %s",
                   process->attachment.measured ? "blocks from before the attach would look free"
                   : process->state != PROCESS_RUNNING
                       ? "the process has ended"
                       : "its memory is too large to search, or needs sudo");
    }
}

/* The one thing that the user most needs to know, if there is any. */
static void draw_notice(const struct process_view *view, int row)
{
    const struct process *process = &view->watch.process;
    struct pen pen = pen_at(row, 1);
    if (view->trouble)
        pen_format(&pen, LOOK_WARNING, "Not updated: %s", view->trouble->message);
    else if (view->tab == TAB_SITES && (view->peak_rank || view->watch.finds_pinners))
        draw_legend(view, &pen);
    else if (process->state == PROCESS_KILLED && !process->signal)
        pen_format(&pen, LOOK_WARNING, "To save these figures: heaptally report %d",
                   record_pid(&view->watch.record));
    else if (process->limit.measured)
        pen_format(&pen, LOOK_WARNING, "A limit of %s was met at %s; failed requests: %s",
                   as_bytes(process->limit.limit_bytes).text,
                   as_duration(process->limit.time_ns).text, as_count(process->totals.failed).text);
    else if (process->warnings.count >
             0) /* the attach's, which is always there, yields to others */
        pen_format(
            &pen, LOOK_WARNING, "Warning: %s",
            process->warnings.rows[process_attach_warning(process) && process->warnings.count > 1]);
}

static void draw_tabs(const struct process_view *view, int row)
{
    enum { ALL_TABS_COLUMNS = 58 };
    bool has_mapped = view->watch.process.mapped.peak_bytes > 0;
    struct pen pen = pen_at(row, 0);
    for (enum tab_id tab = 0; tab < TAB_COUNT; tab++) {
        if (tab == view->tab)
            pen_format(&pen, LOOK_BAR, " %u %s ", tab + 1, tabs[tab].title);
        else if (COLS >= ALL_TABS_COLUMNS && (tab != TAB_MAPPED || has_mapped))
            pen_format(&pen, LOOK_FAINT, " %u %s ", tab + 1, tabs[tab].title);
    }
    const struct grid *grid = &view->grids[view->tab];
    g_autofree char *span =
        g_strdup_printf("growth over %s ", as_duration(grid->time_ns - grid->base_ns).text);
    bool fits = pen.column + text_columns(span) <= pen.end;
    if (grid->time_ns > grid->base_ns)
        pen_write_right(&pen, LOOK_FAINT, fits ? span : span + strlen("growth "));
}

void process_view_draw(struct process_view *view, struct band band)
{
    int head_rows = head_draw(&view->watch, &view->base, band.row);
    draw_notice(view, band.row + head_rows++);
    struct band chart = {band.row + head_rows,
                         MIN((band.rows - head_rows) * 2 / 5, MOST_CHART_ROWS)};
    if (chart.rows < LEAST_CHART_ROWS || COLS < LEAST_CHART_COLUMNS)
        chart.rows = 0;
    else if (view->zoomed)
        chart_draw_recent(view->readings, view->watch.process.totals.peak_bytes, chart);
    else
        chart_draw_life(&view->watch.process,
                        view->tab == TAB_SITES && view->peak_rank ? &view->peak : NULL, chart);
    int row = chart.row + chart.rows + (chart.rows > LEAST_CHART_ROWS);
    draw_tabs(view, row);
    grid_draw(&view->grids[view->tab], (struct band){row + 1, band.row + band.rows - row - 1},
              tabs[view->tab].when_empty);
}

static void restart_growth(struct process_view *view)
{
    view->base = present(&view->watch.process);
    for (enum tab_id tab = 0; tab < TAB_COUNT; tab++) {
        grid_restart_growth(&view->grids[tab]);
        if (tabs[tab].needs_sites && tab != view->tab)
            grid_clear(&view->grids[tab]);
    }
}

/* With neither a peak nor pinners, the sites are as they began. */
static void turn_sites(struct process_view *view, int64_t peak_rank, bool to_pinners)
{
    struct grid *sites = &view->grids[TAB_SITES];
    view->tab = TAB_SITES;
    view->peak_rank = peak_rank;
    view->watch.finds_pinners = to_pinners;
    view->is_turned = true;
    sites_turn_to(sites, to_pinners ? METRIC_PINNED : peak_rank > 1 ? METRIC_MOMENT : METRIC_PEAK);
    if (!peak_rank && !to_pinners)
        grid_sort_by(sites, 0, false);
}

bool process_view_press(struct process_view *view, int key)
{
    enum tab_id before = view->tab;
    if (key == 'G')
        view->tab = TAB_SITES;
    if (key >= '1' && key < '1' + TAB_COUNT)
        view->tab = (enum tab_id)(key - '1');
    else if (key == '\t' || key == KEY_RIGHT)
        view->tab = (view->tab + 1) % TAB_COUNT;
    else if (key == KEY_BTAB || key == KEY_LEFT)
        view->tab = (view->tab + TAB_COUNT - 1) % TAB_COUNT;
    else if (key == 'm' || key == 'M')
        turn_sites(view, larger(view->peak_rank + (key == 'm' ? 1 : -1), 0), false);
    else if (key == 'P')
        turn_sites(view, 0, !view->watch.finds_pinners);
    else if (key == 'z')
        view->zoomed = !view->zoomed;
    else if (key == '0')
        restart_growth(view);
    else
        grid_press(&view->grids[view->tab], key);
    return tabs[view->tab].needs_sites && (view->tab != before || view->is_turned);
}

char *process_view_snapshot(struct process_view *view)
{
    AUTO_RELEASED struct scratch scratch = {0};
    struct snapshot snapshot;
    g_autoptr(GError) error = NULL;
    bool saved = request_snapshot(&view->watch.record,
                                  &(struct snapshot_plan){.name_sites = symbols_resolve_running},
                                  &scratch, &snapshot, &error);
    if (!saved)
        return g_strdup_printf("No snapshot: %s", error->message);
    g_autofree char *name = g_path_get_basename(snapshot.path);
    g_autofree char *folder = g_path_get_dirname(snapshot.path);
    return g_strdup_printf("Saved %s in %s", name, folder);
}
