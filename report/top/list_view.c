#include "report/top/list_view.h"

#include "report/analysis/frame.h"
#include "report/analysis/processes.h"
#include "report/top/grid_view.h"

struct list_view {
    GHashTable *watches; /* by their rows' keys */
    struct grid grid;
    int64_t running;
    int64_t live_bytes;
};

static const struct grid_column list_columns[] = {
    {"Heap", MEASURE_LIVE},     {"Growth", MEASURE_GROWTH},
    {"RSS", MEASURE_RSS},       {"Allocs/s", MEASURE_ALLOCATION_RATE},
    {"Mapped", MEASURE_MAPPED}, {"Peak", MEASURE_PEAK},
    {"Blocks", MEASURE_BLOCKS}, {0},
};

static void free_watch(void *watch)
{
    scratch_release(&((struct watch *)watch)->scratch);
    g_free(watch);
}

static GHashTable *watches_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_watch);
}

struct list_view *list_view_open(void)
{
    struct list_view *view = g_new0(struct list_view, 1);
    view->watches = watches_new();
    grid_create(&view->grid, "    PID Program", list_columns);
    return view;
}

void list_view_close(struct list_view *view)
{
    g_hash_table_unref(view->watches);
    grid_destroy(&view->grid);
    g_free(view);
}

static void put_process(struct list_view *view, uint64_t key, struct watch *watch)
{
    g_autoptr(GError) trouble = NULL;
    if (!watch_read(watch, RECORD_WITHOUT_SITES, &trouble) && !watch->record.alive)
        return;
    const struct process *process = &watch->process;
    const struct totals *totals = &process->totals;
    g_autofree char *name = g_strdup_printf("%7d %s", record_pid(&watch->record),
                                            process->program ? process_label(process) : "?");
    struct grid_row *row =
        grid_put(&view->grid, key, name,
                 (struct cost){totals->allocations, totals->allocated_bytes, totals->live_blocks,
                               totals->live_bytes, totals->peak_bytes});
    row->dormant = trouble || watch->ended;
    row->values[MEASURE_RSS] = row->dormant ? 0 : process->memory.rss_bytes;
    row->values[MEASURE_MAPPED] = process->mapped.live_bytes;
    row->values[MEASURE_ALLOCATION_RATE] = row->dormant ? 0 : watch->rates.allocations;
    row->note = g_strdup(trouble ? "unreadable" : watch->ended ? "ended" : process->current_phase);
    row->detail = trouble ? g_strdup(trouble->message) : command_text(process);
    view->running += !row->dormant;
    view->live_bytes += row->dormant ? 0 : totals->live_bytes;
}

void list_view_read(struct list_view *view)
{
    g_autoptr(GArray) records = records_by_pid();
    g_autoptr(GHashTable) before = view->watches;
    view->watches = watches_new();
    view->running = view->live_bytes = 0;
    grid_begin(&view->grid, g_get_monotonic_time() * MICROSECOND_NS);
    FOR_EACH_ITEM (const struct found_record, record, records) {
        uint64_t key = record_key(record);
        struct watch *watch;
        if (!g_hash_table_steal_extended(before, GSIZE_TO_POINTER(key), NULL, (void **)&watch))
            watch = g_new0(struct watch, 1);
        watch->record = *record;
        g_hash_table_insert(view->watches, GSIZE_TO_POINTER(key), watch);
        put_process(view, key, watch);
    }
    grid_end(&view->grid);
}

void list_view_draw(struct list_view *view, struct band band)
{
    struct pen pen = pen_at(band.row, 0);
    pen_fill(pen, LOOK_BAR, " ");
    pen_format(&pen, LOOK_BAR, " heaptally: %s of heap in %ld running process%s",
               as_bytes(view->live_bytes).text, view->running, view->running == 1 ? "" : "es");
    grid_draw(&view->grid, (struct band){band.row + 1, band.rows - 1},
              "None yet. Start one with: heaptally run -- COMMAND");
}

void list_view_press(struct list_view *view, int key)
{
    if (key == '0')
        grid_restart_growth(&view->grid);
    else
        grid_press(&view->grid, key);
}

const struct found_record *list_view_chosen(const struct list_view *view)
{
    const struct grid_row *row = grid_chosen(&view->grid);
    const struct watch *watch =
        row ? g_hash_table_lookup(view->watches, GSIZE_TO_POINTER(row->key)) : NULL;
    return watch ? &watch->record : NULL;
}
