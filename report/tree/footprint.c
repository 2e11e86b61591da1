#include "report/tree/footprint.h"

#include "report/output/graph.h"
#include "stats/sort.h"

#include <glib.h>

enum { STEPS_PER_PROCESS = 256 };

struct change {
    int64_t time_ns;
    int64_t bytes;
};

int64_t own_peak_bytes(const struct process *process)
{
    return larger(process->totals.peak_bytes - process->totals.inherited_bytes, 0);
}

int by_own_peak(const void *a, const void *b)
{
    return descending(own_peak_bytes(*(const struct process *const *)a),
                      own_peak_bytes(*(const struct process *const *)b));
}

static void add_changes(GArray *changes, const struct process *process, int64_t start_ns)
{
    int64_t values[STEPS_PER_PROCESS];
    footprint_columns(process, values, STEPS_PER_PROCESS);
    int64_t most = own_peak_bytes(process);
    int64_t level = 0;
    for (int i = 0; i < STEPS_PER_PROCESS; i++) {
        int64_t own = process->timeline.count > 0
                          ? CLAMP(values[i] - process->totals.inherited_bytes, 0, most)
                          : most;
        struct change change = {start_ns + process->duration_ns / STEPS_PER_PROCESS * i,
                                own - level};
        if (change.bytes)
            g_array_append_val(changes, change);
        level = own;
    }
    struct change end = {start_ns + process->duration_ns, -level};
    g_array_append_val(changes, end);
}

static int by_time(const void *a, const void *b)
{
    return descending(((const struct change *)b)->time_ns, ((const struct change *)a)->time_ns);
}

struct footprint combined_footprint(const struct profile *profile, int64_t *values, size_t count)
{
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(struct change));
    FOR_EACH (process, profile->processes)
        add_changes(changes, process,
                    process->start_unix_ns - profile->processes.rows->start_unix_ns);
    /* Stable, so an image that exec replaced ends before its successor begins. */
    g_array_sort(changes, by_time);

    struct footprint footprint = {
        .duration_ns = g_array_index(changes, struct change, changes->len - 1).time_ns};
    int64_t sum = 0;
    size_t column = 0;
    values[0] = 0;
    for (guint i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        while (column < step_of(change->time_ns, footprint.duration_ns, count))
            values[++column] = sum;
        sum += change->bytes;
        values[column] = larger(values[column], sum);
        if (sum > footprint.peak_bytes) {
            footprint.peak_bytes = sum;
            footprint.peak_time_ns = change->time_ns;
        }
    }
    while (column + 1 < count)
        values[++column] = 0;
    return footprint;
}
