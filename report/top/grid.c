#include "report/top/grid.h"

#include "report/input/watch.h"
#include "stats/sort.h"

static void free_row(void *data)
{
    struct grid_row *row = data;
    g_free(row->name);
    g_free(row->note);
    g_free(row->detail);
    g_free(row);
}

void grid_create(struct grid *grid, const char *name_title, const struct grid_column *columns)
{
    *grid =
        (struct grid){.name_title = name_title,
                      .columns = columns,
                      .rows = g_ptr_array_new(),
                      .by_key = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_row)};
}

void grid_destroy(struct grid *grid)
{
    g_ptr_array_unref(grid->rows);
    g_hash_table_unref(grid->by_key);
}

void grid_clear(struct grid *grid)
{
    g_ptr_array_set_size(grid->rows, 0);
    g_hash_table_remove_all(grid->by_key);
    grid->readings = grid->time_ns = grid->base_ns = grid->chosen = 0;
    grid->moved = false;
}

void grid_begin(struct grid *grid, int64_t time_ns)
{
    grid->interval_ns = time_ns - grid->time_ns;
    grid->time_ns = time_ns;
    if (grid->readings++ == 0)
        grid->base_ns = time_ns;
}

/* A row that comes after the first reading has grown from nothing. */
static struct grid_row *add_row(struct grid *grid, uint64_t key, int64_t live_bytes)
{
    struct grid_row *row = g_new0(struct grid_row, 1);
    row->key = key;
    row->base_bytes = grid->readings == 1 ? live_bytes : 0;
    for (int i = 0; i < TREND_POINTS; i++)
        row->trend[i] = row->base_bytes;
    g_hash_table_insert(grid->by_key, &row->key, row);
    g_ptr_array_add(grid->rows, row);
    return row;
}

struct grid_row *grid_put(struct grid *grid, uint64_t key, const char *name, struct cost cost)
{
    struct grid_row *row = g_hash_table_lookup(grid->by_key, &key);
    row = row ? row : add_row(grid, key, cost.live_bytes);
    g_free(row->name);
    row->name = g_strdup(name);
    g_clear_pointer(&row->note, g_free);
    g_clear_pointer(&row->detail, g_free);
    row->seen = true;
    memmove(row->trend, row->trend + 1, sizeof row->trend - sizeof *row->trend);
    row->trend[TREND_POINTS - 1] = cost.live_bytes;

    int64_t *values = row->values;
    values[MEASURE_ALLOCATION_RATE] =
        per_second(cost.allocations - values[MEASURE_ALLOCATIONS], grid->interval_ns);
    values[MEASURE_BYTE_RATE] =
        per_second(cost.allocated_bytes - values[MEASURE_ALLOCATED], grid->interval_ns);
    values[MEASURE_LIVE] = cost.live_bytes;
    values[MEASURE_GROWTH] = cost.live_bytes - row->base_bytes;
    values[MEASURE_PEAK] = cost.at_peak_bytes;
    values[MEASURE_BLOCKS] = cost.live_blocks;
    values[MEASURE_ALLOCATIONS] = cost.allocations;
    values[MEASURE_ALLOCATED] = cost.allocated_bytes;
    return row;
}

static int in_order(const void *a, const void *b, void *context)
{
    const struct grid *grid = context;
    const struct grid_row *first = *(struct grid_row *const *)a;
    const struct grid_row *second = *(struct grid_row *const *)b;
    if (first->dormant != second->dormant)
        return first->dormant - second->dormant;
    int order = 0;
    if (grid->sort != BY_NAME) {
        enum measure measure = grid->columns[grid->sort].measure;
        order = descending(first->values[measure], second->values[measure]);
        order =
            order ? order : descending(first->values[MEASURE_LIVE], second->values[MEASURE_LIVE]);
    }
    order = order ? order : strverscmp(first->name, second->name);
    return grid->reversed ? -order : order;
}

static void sort(struct grid *grid, const struct grid_row *chosen)
{
    g_ptr_array_sort_with_data(grid->rows, in_order, grid);
    guint index;
    if (grid->moved && g_ptr_array_find(grid->rows, chosen, &index))
        grid->chosen = (int)index;
    grid->chosen = (int)larger(smaller(grid->chosen, (int64_t)grid->rows->len - 1), 0);
}

void grid_end(struct grid *grid)
{
    const struct grid_row *chosen = grid_chosen(grid);
    chosen = chosen && chosen->seen ? chosen : NULL;
    for (guint i = grid->rows->len; i-- > 0;) {
        struct grid_row *row = grid->rows->pdata[i];
        if (row->seen) {
            row->seen = false;
        } else {
            g_ptr_array_remove_index_fast(grid->rows, i);
            g_hash_table_remove(grid->by_key, &row->key);
        }
    }
    sort(grid, chosen);
}

void grid_restart_growth(struct grid *grid)
{
    grid->base_ns = grid->time_ns;
    FOR_EACH_POINTER (struct grid_row, row, grid->rows) {
        row->base_bytes = row->values[MEASURE_LIVE];
        row->values[MEASURE_GROWTH] = 0;
    }
    sort(grid, grid_chosen(grid));
}

void grid_sort_by(struct grid *grid, int column, bool reversed)
{
    grid->sort = column;
    grid->reversed = reversed;
    grid->chosen = 0;
    grid->moved = false;
    sort(grid, NULL);
}

void grid_move(struct grid *grid, int rows)
{
    grid->chosen =
        (int)larger(smaller((int64_t)grid->chosen + rows, (int64_t)grid->rows->len - 1), 0);
    grid->moved = true;
}

const struct grid_row *grid_chosen(const struct grid *grid)
{
    return grid->rows->len > 0 ? grid->rows->pdata[grid->chosen] : NULL;
}
