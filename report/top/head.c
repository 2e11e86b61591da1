#include "report/top/head.h"

#include "report/printable.h"
#include "report/top/grid_view.h"
#include "stats/text/phrases.h"

static void draw_title(const struct process *process, int row)
{
    g_autofree char *name = phrase_of(write_process_name, process);
    g_autofree char *ending = phrase_of(write_ending, process);
    bool running = process->state == PROCESS_RUNNING;
    struct pen pen = pen_at(row, 0);
    pen_fill(pen, LOOK_BAR, " ");
    pen_format(&pen, LOOK_BAR, " %s %s%s %s, in phase %s", name, running ? "up" : ending,
               running ? "" : " after", as_duration(process->duration_ns).text,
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

static void draw_sizes(const struct process *process, const struct timeline_point *base, int row)
{
    int64_t growth = process->totals.live_bytes - base->live_bytes;
    draw_figure(row, 0, "Heap     ", LOOK_STRONG, as_bytes(process->totals.live_bytes));
    draw_figure(row, 1, "Peak    ", LOOK_STRONG, as_bytes(process->totals.peak_bytes));
    draw_figure(row, 2, "RSS     ", LOOK_STRONG, as_bytes_or_dash(process->memory.rss_bytes));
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

static void draw_mapped(const struct mapped *mapped, const struct timeline_point *base, int row)
{
    int64_t growth = mapped->live_bytes - base->mapped_bytes;
    draw_figure(row, 0, "Mapped   ", LOOK_STRONG, as_bytes(mapped->live_bytes));
    draw_figure(row, 1, "Peak    ", LOOK_STRONG, as_bytes(mapped->peak_bytes));
    draw_figure(row, 2, "Files   ", LOOK_PLAIN, as_bytes(mapped->file_bytes));
    draw_figure(row, 3, "Growth ", look_of_growth(growth), as_bytes_change(growth));
}

int head_draw(const struct watch *watch, const struct timeline_point *base, int row)
{
    const struct process *process = &watch->process;
    int next = row;
    draw_title(process, next++);
    if (process->mapped.peak_bytes > 0)
        draw_mapped(&process->mapped, base, next++);
    draw_sizes(process, base, next++);
    draw_rates(watch, next++);
    return next - row;
}
