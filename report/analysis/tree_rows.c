#include "report/analysis/tree_rows.h"

#include "report/analysis/frame.h"
#include "report/arrays.h"
#include "stats/text/phrases.h"

const char *write_trouble(struct writer *line, const struct process *process, size_t index)
{
    const struct leaks *leaks = &process->leaks;
    if (process->state == PROCESS_KILLED && index-- == 0) {
        write_format(line, " ended with %s live", as_bytes(process->totals.live_bytes).text);
        return "Killed";
    }
    if (process->limit.measured && index-- == 0) {
        write_format(line, " met its limit of %s", as_bytes(process->limit.limit_bytes).text);
        return "Limit";
    }
    if (leaks->lost_blocks > leaks->suppressed_blocks && index-- == 0) {
        write_text(line, " lost ");
        write_holding(line, leaks->lost_bytes - leaks->suppressed_bytes,
                      leaks->lost_blocks - leaks->suppressed_blocks);
        return "Leaks";
    }
    /* A launcher names these itself. */
    if (process->dropped_preload && !process->run_pid && index-- == 0) {
        write_format(line, " started %s without LD_PRELOAD", process->replaced_by);
        return "Missing";
    }
    if (index < process->warnings.count) {
        write_format(line, ": %s", process->warnings.rows[index]);
        return "Warning";
    }
    return NULL;
}

bool is_in_trouble(const struct process *process)
{
    char nowhere[1];
    struct writer discard = writer_to_text(nowhere, sizeof nowhere);
    return write_trouble(&discard, process, 0);
}

struct merged all_merged(const struct profile *profile)
{
    struct merged merged = {0};
    FOR_EACH (process, profile->processes)
        merged_add(&merged, &process->merged, 1);
    return merged;
}

/* Appends the arguments that are not options, without their folders. Returns whether there were
 * any. A word after an option may be only its value. */
static bool add_operands(GString *text, const struct process *process, bool also_after_options)
{
    size_t length = text->len;
    for (size_t i = 1; i < process->command.count; i++) {
        const char *word = process->command.rows[i];
        const char *slash = strchr(word, ' ') ? NULL : strrchr(word, '/');
        if (*word != '-' && (also_after_options || *process->command.rows[i - 1] != '-'))
            g_string_append_printf(text, " %s", slash && slash[1] ? slash + 1 : word);
    }
    return text->len > length;
}

/* Workers' titles begin alike, as in "postgres: walwriter", so a long one is cut there first. */
static const char *short_title(const struct process *process)
{
    g_autofree char *start = g_strconcat(process->program, ": ", NULL);
    bool is_cut =
        strlen(process->title) > PROCESS_COLUMNS && g_str_has_prefix(process->title, start);
    return process->title + (is_cut ? strlen(start) : 0);
}

/* Options seldom tell two runs of a program apart, but the files that it works on do. */
char *short_command(const struct process *process, bool in_fleet)
{
    g_autofree char *member = member_name(process);
    GString *text = g_string_new(process->program);
    if (in_fleet)
        g_string_printf(text, "%s: %s", member, process->program);
    if (process_has_title(process))
        g_string_append(g_string_truncate(text, text->len - strlen(process->program)),
                        short_title(process));
    else if (process->forked)
        g_string_append(text, " (fork)");
    else if (!add_operands(text, process, false))
        add_operands(text, process, true);
    return g_string_free(text, FALSE);
}

void process_group_add(struct process_group *sum, const struct process_group *part)
{
    sum->runs += part->runs;
    for (enum metric metric = 0; metric < METRICS; metric++)
        sum->of[metric] = metric_merge(metric, sum->of[metric], part->of[metric]);
}

/* The copy that a program forks only to call exec is no run of that program. */
GPtrArray *process_groups_new(const struct profile *profile, enum process_grouping grouping)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    FOR_EACH (process, profile->processes) {
        g_autofree char *member = grouping == BY_MEMBER ? member_name(process) : NULL;
        const char *name = member ? member : process->program;
        size_t name_bytes = strlen(name) + 1;
        struct process_group *group =
            row_with_key(by_name, groups, key_with_text(0, name), sizeof *group + name_bytes);
        if (!group->name)
            group->name = memcpy(group + 1, name, name_bytes);
        group->runs += process->merged.measured
                           ? process->merged.runs
                           : !(process->forked && process->state == PROCESS_REPLACED);
        for (enum metric metric = 0; metric < METRICS; metric++)
            group->of[metric] =
                metric_merge(metric, group->of[metric], own_metric(process, metric));
    }
    SORT_POINTERS(groups, struct process_group, of[METRIC_PEAK], LARGEST_FIRST);
    return groups;
}
