#include "report/analysis/processes.h"

#include "report/arrays.h"
#include "stats/text/mapped_summary.h"

bool is_fleet(const struct profile *profile)
{
    int64_t rank = NO_RANK;
    FOR_EACH (process, profile->processes) {
        if (g_strcmp0(process->host, profile->processes.rows->host) != 0)
            return true;
        if (rank == NO_RANK)
            rank = process->rank;
        else if (process->rank != NO_RANK && process->rank != rank)
            return true;
    }
    return false;
}

char *member_name(const struct process *process)
{
    if (process->rank == NO_RANK)
        return g_strdup(process->host);
    return g_strdup_printf("rank %ld on %s", process->rank, process->host);
}

int64_t merged_metric(const struct profile *profile, enum metric metric)
{
    int64_t merged = 0;
    FOR_EACH (process, profile->processes)
        merged = metric_merge(metric, merged, own_metric(process, metric));
    return merged;
}

int by_own_peak(const void *a, const void *b)
{
    return descending(own_peak_bytes(*(const struct process *const *)a),
                      own_peak_bytes(*(const struct process *const *)b));
}

/* A sandbox may give some of a run's processes another host name. */
static bool same_host(const struct process *a, const struct process *b)
{
    return (a->run_id && a->run_id == b->run_id) || g_strcmp0(a->host, b->host) == 0;
}

static bool same_process(const struct process *a, const struct process *b)
{
    return a->pid == b->pid && a->merged.measured == b->merged.measured && a->rank == b->rank &&
           same_host(a, b);
}

bool is_one_process(const struct profile *profile)
{
    return !ANY(process, profile->processes, !same_process(process, profile->processes.rows));
}

struct process *sole_subject(const struct profile *profile)
{
    struct process *last = &profile->processes.rows[profile->processes.count - 1];
    for (const struct process *earlier = profile->processes.rows; earlier < last; earlier++)
        if (!same_process(earlier, last) || earlier->state != PROCESS_REPLACED ||
            own_peak_bytes(earlier) > larger(TRIFLE_BYTES, own_peak_bytes(last)) ||
            mapped_outweighs(earlier, own_peak_bytes(last) + mapped_bytes_in_use(last)))
            return NULL;
    return last;
}

struct process *largest_process(const struct profile *profile)
{
    struct process *largest = profile->processes.rows;
    FOR_EACH (process, profile->processes)
        if (!process->merged.measured &&
            (largest->merged.measured || own_peak_bytes(process) > own_peak_bytes(largest)))
            largest = process;
    return largest;
}

struct process *most_mapped_process(const struct profile *profile)
{
    struct process *most = NULL;
    int64_t most_bytes = -1;
    FOR_EACH (process, profile->processes) {
        int64_t own_bytes = own_metric(process, METRIC_MAPPED_PEAK);
        int64_t bytes = smaller(mapped_bytes_in_use(process), own_bytes);
        if (mapped_matters(process) && own_bytes > 0 && bytes > most_bytes) {
            most = process;
            most_bytes = bytes;
        }
    }
    return most;
}

bool mapped_leads_among(const struct profile *profile)
{
    const struct process *most = most_mapped_process(profile);
    return most && mapped_outweighs(most, own_peak_bytes(largest_process(profile)));
}

const struct process *root_process(const struct profile *profile)
{
    const struct process *root = profile->processes.rows;
    bool has_children = false;
    bool is_one_run = root->run_pid != 0;
    FOR_EACH (process, profile->processes) {
        has_children |= process->ppid == root->pid;
        is_one_run &= process->run_pid == root->ppid;
        if (same_process(process, root))
            root = process;
        else if (process->ppid == root->ppid || !same_host(process, root))
            return NULL;
    }
    return has_children || is_one_run || is_one_process(profile) ? root : NULL;
}

/* A process's other images may be among the merged ones, so each counts where it ends. */
static int64_t count_with_merged(const struct profile *profile)
{
    int64_t count = 0;
    FOR_EACH (process, profile->processes)
        count += process->merged.measured ? process->merged.processes
                                          : process->state != PROCESS_REPLACED;
    return count;
}

int64_t count_processes(const struct profile *profile)
{
    if (ANY(process, profile->processes, process->merged.measured))
        return count_with_merged(profile);
    g_autoptr(GHashTable) unended = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int64_t count = 0;
    FOR_EACH (process, profile->processes) {
        g_autofree char *key = g_strdup_printf("%ld %ld %s", process->pid, process->run_id,
                                               process->run_id ? "" : process->host);
        count += !g_hash_table_remove(unended, key);
        if (process->state == PROCESS_RUNNING || process->state == PROCESS_REPLACED)
            g_hash_table_add(unended, g_steal_pointer(&key));
    }
    return count;
}

int64_t count_profiles(const struct profile *profile)
{
    int64_t count = 0;
    FOR_EACH (process, profile->processes)
        count += process->merged.measured ? process->merged.profiles : 1;
    return count;
}

bool has_several_programs(const struct profile *profile)
{
    const struct process *first = profile->processes.rows;
    return ANY(process, profile->processes, strcmp(process->program, first->program) != 0);
}

bool has_losses(const struct profile *profile)
{
    return ANY(process, profile->processes,
               process->leaks.lost_blocks > process->leaks.suppressed_blocks);
}

char *command_text(const struct process *process)
{
    GString *line = g_string_new(NULL);
    FOR_EACH (word, process->command)
        g_string_append_printf(line, "%s%s", word == process->command.rows ? "" : " ", *word);
    return g_string_free(line, FALSE);
}
