#include "report/top/tabs.h"

#include "report/analysis/ranking.h"

enum { CALLERS_SHOWN = 6 };

static struct grid_row *put_named(struct grid *grid, const char *name, struct cost cost)
{
    return grid_put(grid, key_with_text(0, name), name, cost);
}

static void fill_phases(struct grid *grid, const struct process *process)
{
    FOR_EACH (phase, process->phases) {
        struct grid_row *row = put_named(grid, phase->name, phase->cost);
        if (g_strcmp0(phase->name, process->current_phase) == 0)
            row->note = g_strdup("current");
        row->detail = g_strdup_printf("Entered %s time%s; the heap reached %s while it was open",
                                      as_count(phase->entries).text, plural(phase->entries),
                                      as_bytes(phase->peak_bytes).text);
    }
}

static void fill_arenas(struct grid *grid, const struct process *process)
{
    FOR_EACH (arena, process->arenas)
        put_named(grid, arena->name, arena->cost)->detail = g_strdup_printf(
            "%s thread%s of this name; other threads freed %s of the %s block%s",
            as_count(arena->threads).text, plural(arena->threads),
            as_count(arena->escaped_blocks).text, as_count(arena->cost.allocations).text,
            plural(arena->cost.allocations));
}

static void fill_tags(struct grid *grid, const struct process *process)
{
    FOR_EACH (tag, process->tags)
        put_named(grid, tag->name, tag->cost)->detail =
            g_strdup_printf("Holds %s of the heap",
                            as_share(tag->cost.live_bytes, process->totals.live_bytes).text);
}

static char *describe_trace(const GArray *trace)
{
    GString *text = g_string_new(NULL);
    for (guint i = 1; i < trace->len; i++)
        g_string_append_printf(text, "%s%s", i > 1 ? " < " : "Called from ",
                               g_array_index(trace, struct trace_step, i).frame->name);
    return g_string_free(text, FALSE);
}

static void put_site(struct grid *grid, const struct site_group *group)
{
    struct cost cost = cost_of_metrics(group->figures.value);
    cost.live_blocks = group->figures.live_blocks;
    const int64_t *figures = group->figures.value;
    enum metric traced = figures[METRIC_MOMENT]   ? METRIC_MOMENT
                         : figures[METRIC_PINNED] ? METRIC_PINNED
                         : figures[METRIC_LIVE]   ? METRIC_LIVE
                                                  : METRIC_ALLOCATED;
    g_autoptr(GArray) trace =
        site_group_trace(group, traced, &(struct site_options){.depth = CALLERS_SHOWN});
    const struct frame *frame = g_array_index(trace, struct trace_step, 0).frame;
    struct grid_row *row = grid_put(grid, group->key, frame->name, cost);
    row->note = frame_place(frame);
    row->detail = describe_trace(trace);
    row->values[MEASURE_RISING] = group->figures.growth_bytes_per_hour;
    row->values[MEASURE_MOMENT] = figures[METRIC_MOMENT];
    row->values[MEASURE_PINNED] = figures[METRIC_PINNED];
    const bool *is = group->figures.estimated;
    bool *marks = row->estimated;
    marks[MEASURE_LIVE] = marks[MEASURE_BLOCKS] = marks[MEASURE_GROWTH] = is[METRIC_LIVE];
    marks[MEASURE_RISING] = is[METRIC_GROWTH];
    marks[MEASURE_PEAK] = is[METRIC_PEAK];
    marks[MEASURE_MOMENT] = is[METRIC_MOMENT];
    marks[MEASURE_PINNED] = is[METRIC_PINNED];
    marks[MEASURE_ALLOCATIONS] = marks[MEASURE_ALLOCATION_RATE] = is[METRIC_ALLOCATIONS];
    marks[MEASURE_ALLOCATED] = marks[MEASURE_BYTE_RATE] = is[METRIC_ALLOCATED];
}

static void put_sites(struct grid *grid, const struct process *process, bool of_mapped)
{
    g_autoptr(Blame) blame = blame_new(&(struct profile){{(struct process *)process, 1}},
                                       &(struct site_options){.of_mapped = of_mapped});
    g_autoptr(GPtrArray) groups = site_groups_new(blame, GROUP_FUNCTION, LINES_MATTER);
    for (guint i = 0; i < groups->len; i++)
        put_site(grid, groups->pdata[i]);
}

static void fill_sites(struct grid *grid, const struct process *process)
{
    put_sites(grid, process, false);
}

static void fill_mapped(struct grid *grid, const struct process *process)
{
    put_sites(grid, process, true);
}

static void fill_epochs(struct grid *grid, const struct process *process)
{
    FOR_EACH (epoch, process->epochs) {
        struct cost cost = {epoch->allocations, epoch->allocated_bytes, epoch->kept_blocks,
                            epoch->kept_bytes, epoch->peak_bytes};
        struct grid_row *row =
            grid_put(grid, (uint64_t)epoch->number, as_digits(epoch->number).text, cost);
        bool open = epoch + 1 == process->epochs.rows + process->epochs.count;
        row->note = g_strdup(open ? "open" : epoch->label);
        row->detail =
            g_strdup_printf("From %s to %s, the heap went from %s to %s",
                            as_duration(epoch->start_ns).text, as_duration(epoch->end_ns).text,
                            as_bytes(epoch->before_bytes).text, as_bytes(epoch->after_bytes).text);
    }
}

static void fill_tasks(struct grid *grid, const struct process *process)
{
    FOR_EACH (task, process->tasks) {
        const struct task_figures *sum = &task->figures;
        struct cost cost = {sum->allocations, sum->allocated_bytes, task->count, sum->net_bytes,
                            sum->peak_bytes};
        int64_t runs = larger(task->count, 1);
        put_named(grid, task->name, cost)->detail = g_strdup_printf(
            "The average one allocates %s in %s call%s", as_bytes(sum->allocated_bytes / runs).text,
            as_count(sum->allocations / runs).text, plural(sum->allocations / runs));
    }
}

/* Those of anything that has a cost. The given ones go after the second, so that they fit. */
// clang-format off
#define COST_COLUMNS(...)                       \
    {"Live", MEASURE_LIVE},                     \
    {"Growth", MEASURE_GROWTH},                 \
    __VA_ARGS__,                                \
    {"Allocs/s", MEASURE_ALLOCATION_RATE},      \
    {"Blocks", MEASURE_BLOCKS},                 \
    {"Bytes/s", MEASURE_BYTE_RATE},             \
    {"Allocations", MEASURE_ALLOCATIONS},       \
    {0}
// clang-format on

#define SITE_COLUMNS(...) COST_COLUMNS({"Rising", MEASURE_RISING}, __VA_ARGS__)
enum { TURNED_COLUMN = 3 };

static const struct grid_column cost_columns[] = {COST_COLUMNS({"At peak", MEASURE_PEAK})};
static const struct grid_column site_columns[] = {SITE_COLUMNS({"At peak", MEASURE_PEAK})};
static const struct grid_column moment_columns[] = {SITE_COLUMNS({"Then", MEASURE_MOMENT})};
static const struct grid_column pinned_columns[] = {SITE_COLUMNS({"Pinned", MEASURE_PINNED})};

void sites_turn_to(struct grid *sites, enum metric metric)
{
    sites->columns = metric == METRIC_MOMENT   ? moment_columns
                     : metric == METRIC_PINNED ? pinned_columns
                                               : site_columns;
    grid_sort_by(sites, TURNED_COLUMN, false);
}

static const struct grid_column epoch_columns[] = {
    {"Kept", MEASURE_LIVE}, {"Blocks", MEASURE_BLOCKS},           {"Allocated", MEASURE_ALLOCATED},
    {"Peak", MEASURE_PEAK}, {"Allocations", MEASURE_ALLOCATIONS}, {0},
};

static const struct grid_column task_columns[] = {
    {"Peak", MEASURE_PEAK},
    {"Net", MEASURE_LIVE},
    {"Growth", MEASURE_GROWTH},
    {"Count", MEASURE_BLOCKS},
    {"Allocs/s", MEASURE_ALLOCATION_RATE},
    {"Bytes/s", MEASURE_BYTE_RATE},
    {0},
};

static const struct grid_column mapped_columns[] = {
    {"Live", MEASURE_LIVE},     {"Growth", MEASURE_GROWTH},
    {"At peak", MEASURE_PEAK},  {"Calls/s", MEASURE_ALLOCATION_RATE},
    {"Ranges", MEASURE_BLOCKS}, {0},
};

const struct tab tabs[TAB_COUNT] = {
    [TAB_PHASES] = {"Phases", "Phase", cost_columns, fill_phases,
                    .when_empty = "No phase has begun."},
    [TAB_ARENAS] = {"Arenas", "Thread", cost_columns, fill_arenas,
                    .when_empty = "No thread has allocated."},
    [TAB_TAGS] = {"Tags", "Tag", cost_columns, fill_tags,
                  .when_empty = "No tags: a program sets them with heaptally_tag_begin."},
    [TAB_SITES] = {"Sites", "Function", site_columns, fill_sites,
                   .when_empty = "No stacks: nothing is allocated yet, or --stacks is none.",
                   .needs_sites = true},
    [TAB_EPOCHS] = {"Epochs", "Epoch", epoch_columns, fill_epochs, .when_empty = "No epochs."},
    [TAB_TASKS] = {"Tasks", "Task", task_columns, fill_tasks,
                   .when_empty =
                       "No tasks have ended: a program marks them with heaptally_task_begin."},
    [TAB_MAPPED] = {"Mapped", "Function", mapped_columns, fill_mapped,
                    .when_empty = "The program has mapped no anonymous memory itself.",
                    .needs_sites = true},
};
