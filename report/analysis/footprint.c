#include "report/analysis/footprint.h"

#include "report/analysis/processes.h"
#include "report/arrays.h"
#include "stats/text/graph.h"

enum { COLUMNS_PER_PROCESS = 256 };

/* The sum of all heaps rises or falls by this much. */
struct heap_change {
    int64_t time_ns;
    int64_t bytes;
};

static void add_steps(GArray *steps, const struct process *process, int64_t start_ns)
{
    int64_t values[COLUMNS_PER_PROCESS];
    footprint_columns(process, values, COLUMNS_PER_PROCESS);
    int64_t most = own_peak_bytes(process);
    int64_t level = 0;
    for (int i = 0; i < COLUMNS_PER_PROCESS; i++) {
        int64_t own = process->timeline.count > 0
                          ? CLAMP(values[i] - process->totals.inherited_bytes, 0, most)
                          : most;
        struct heap_change step = {start_ns + process->duration_ns / COLUMNS_PER_PROCESS * i,
                                   own - level};
        if (step.bytes)
            g_array_append_val(steps, step);
        level = own;
    }
    struct heap_change end = {start_ns + process->duration_ns, -level};
    g_array_append_val(steps, end);
}

struct footprint combined_footprint(const struct profile *profile, int64_t *values, size_t count)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct heap_change));
    FOR_EACH (process, profile->processes)
        add_steps(steps, process, process->start_unix_ns - profile->processes.rows->start_unix_ns);
    /* Stable, so an image that exec replaced ends before its successor begins. */
    SORT_ITEMS(steps, struct heap_change, time_ns, SMALLEST_FIRST);

    struct footprint footprint = {
        .duration_ns = g_array_index(steps, struct heap_change, steps->len - 1).time_ns};
    int64_t sum = 0;
    size_t column = 0;
    values[0] = 0;
    FOR_EACH_ITEM (const struct heap_change, step, steps) {
        while (column < step_of(step->time_ns, footprint.duration_ns, count))
            values[++column] = sum;
        sum += step->bytes;
        values[column] = larger(values[column], sum);
        if (sum > footprint.peak_bytes) {
            footprint.peak_bytes = sum;
            footprint.peak_time_ns = step->time_ns;
        }
    }
    while (column + 1 < count)
        values[++column] = 0;
    return footprint;
}
