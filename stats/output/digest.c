#include "stats/output/digest.h"

#include "stats/record/names.h"

struct digest digest_of(const struct process *process)
{
    bool is_replaced = process->state == PROCESS_REPLACED;
    struct digest digest = {
        .pid = process->pid,
        .start_unix_ns = process->start_unix_ns,
        .ppid = process->ppid,
        .run_pid = process->run_pid,
        .run_id = process->run_id,
        .rank = process->rank,
        .end_unix_ns = process->start_unix_ns + process->duration_ns,
        .stacks_mode = process->sites.mode,
        .was_scanned = process->leaks.measured,
        .has_mapped = process->mapped.measured,
        .merged = {.measured = true,
                   .profiles = 1,
                   .processes = !is_replaced,
                   .runs = !(process->forked && is_replaced),
                   .killed = process->state == PROCESS_KILLED,
                   .met_limit = process->limit.measured,
                   .warned = process->warnings.count > 0},
        .lost_blocks = process->leaks.lost_blocks,
    };
    name_copy(digest.program, sizeof digest.program, process->program);
    name_copy(digest.host, sizeof digest.host, process->host);
    for (enum metric metric = 0; metric < METRICS; metric++)
        digest.metrics[metric] = own_metric(process, metric);
    FOR_EACH (row, process->sites.rows)
        digest.metrics[METRIC_TEMPORARIES] += row->temporaries;
    return digest;
}

int64_t digest_weight(const struct digest *digest)
{
    const int64_t *metrics = digest->metrics;
    return metrics[METRIC_PEAK] + metrics[METRIC_MAPPED_PEAK] + metrics[METRIC_LOST];
}

static void add_sums(struct digest *sum, const struct digest *part, int sign)
{
    merged_add(&sum->merged, &part->merged, sign);
    sum->lost_blocks += sign * part->lost_blocks;
    for (enum metric metric = 0; metric < METRICS; metric++)
        sum->metrics[metric] =
            metric_merge(metric, sum->metrics[metric], sign * part->metrics[metric]);
}

void digest_add(struct digest *sum, const struct digest *part)
{
    add_sums(sum, part, 1);
    sum->end_unix_ns = larger(sum->end_unix_ns, part->end_unix_ns);
    sum->was_scanned |= part->was_scanned;
    sum->has_mapped |= part->has_mapped;
}

void digest_subtract(struct digest *sum, const struct digest *part)
{
    add_sums(sum, part, -1);
}

struct process digest_first_process(const struct digest *digest)
{
    return (struct process){
        .program = digest->program, .pid = digest->pid, .start_unix_ns = digest->start_unix_ns};
}

#define ONE_ROW(list, scratch) (LIST_RESERVE(list, scratch, 1) && ++(list).count)

static bool fill_tables(const struct digest *digest, struct scratch *scratch,
                        struct process *process)
{
    struct call_sites *sites = &process->sites;
    if (!ONE_ROW(process->arenas, scratch) || !ONE_ROW(process->phases, scratch) ||
        !ONE_ROW(process->phase_arenas, scratch) || !ONE_ROW(sites->rows, scratch) ||
        !ONE_ROW(sites->mapped_rows, scratch))
        return false;
    struct cost cost = cost_of_metrics(digest->metrics);
    cost.live_blocks = process->totals.live_blocks;
    *process->arenas.rows = (struct arena_row){
        OTHER_NAME, .cost = cost, .frees = process->totals.frees, .failed = process->totals.failed};
    *process->phases.rows = (struct phase_row){.name = OTHER_NAME, .cost = cost};
    *process->phase_arenas.rows = (struct cell_row){OTHER_NAME, OTHER_NAME, cost};
    *sites->rows.rows = (struct site_row){NO_NODE,
                                          .cost = cost,
                                          .temporaries = digest->metrics[METRIC_TEMPORARIES],
                                          .lost_blocks = process->leaks.lost_blocks,
                                          .lost_bytes = process->leaks.lost_bytes,
                                          .pinned_bytes = process->pinning.pinned_bytes};
    *sites->mapped_rows.rows =
        (struct site_row){NO_NODE, .cost = {.live_bytes = process->mapped.live_bytes,
                                            .at_peak_bytes = process->mapped.peak_bytes}};
    sites->rows.count = digest->stacks_mode != STACKS_NONE;
    sites->mapped_rows.count = process->mapped.live_bytes || process->mapped.peak_bytes;
    return true;
}

bool digest_profile(const struct digest *digest, struct scratch *scratch, struct process *process)
{
    *process = digest_first_process(digest);
    process->ppid = digest->ppid;
    process->run_pid = digest->run_pid;
    process->run_id = digest->run_id;
    process->host = digest->host;
    process->rank = digest->rank;
    process->state = PROCESS_EXITED;
    process->exit_status = STATUS_UNKNOWN;
    process->duration_ns = digest->end_unix_ns - digest->start_unix_ns;
    process->merged = digest->merged;
    process->sites.mode = digest->stacks_mode;
    process->sites.resolved = true;
    for (enum metric metric = 0; metric < METRICS; metric++) {
        if (metric_rows[metric].offset)
            memcpy((char *)process + metric_rows[metric].offset, &digest->metrics[metric],
                   sizeof(int64_t));
    }
    struct leaks *leaks = &process->leaks;
    leaks->measured = digest->was_scanned;
    leaks->lost_blocks = digest->lost_blocks;
    leaks_count_unsuppressed(leaks);
    leaks->reachable_blocks = process->totals.live_blocks - leaks->lost_blocks;
    leaks->reachable_bytes = process->totals.live_bytes - leaks->lost_bytes;
    process->pinning.measured = process->pinning.pinned_bytes > 0;
    process->mapped.measured = digest->has_mapped;
    process->own_rss.measured = process->own_rss.peak_bytes > 0;
    process->mapped.resident_bytes = NOT_READ;
    return fill_tables(digest, scratch, process);
}
