#include "report/formats/text/tree_tables.h"

#include "report/analysis/frame.h"
#include "report/analysis/processes.h"
#include "report/arrays.h"
#include "stats/text/table.h"
#include "stats/text/units.h"

struct program {
    const char *name;
    int64_t runs;
    int64_t of[METRICS];
};

static void program_add(struct program *sum, const struct program *part)
{
    sum->runs += part->runs;
    for (enum metric metric = 0; metric < METRICS; metric++)
        sum->of[metric] = metric_merge(metric, sum->of[metric], part->of[metric]);
}

/* The copy that a program forks only to call exec is no run of that program. */
static GPtrArray *group_by_program(const struct profile *profile)
{
    GPtrArray *programs = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    FOR_EACH (process, profile->processes) {
        struct program *program =
            row_with_key(by_name, programs, key_with_text(0, process->program), sizeof *program);
        program->name = process->program;
        program->runs += !(process->forked && process->state == PROCESS_REPLACED);
        for (enum metric metric = 0; metric < METRICS; metric++)
            program->of[metric] =
                metric_merge(metric, program->of[metric], own_metric(process, metric));
    }
    SORT_POINTERS(programs, struct program, of[METRIC_PEAK], LARGEST_FIRST);
    return programs;
}

static void write_program(const struct table *table, const struct program *program)
{
    TABLE_ROW(table, program->name, as_count(program->runs).text,
              as_bytes(program->of[METRIC_PEAK]).text,
              as_bytes_or_dash(program->of[METRIC_MAX_RSS]).text,
              as_short_count(program->of[METRIC_ALLOCATIONS]).text,
              as_bytes(program->of[METRIC_ALLOCATED]).text);
}

void write_program_table(struct writer *out, const struct profile *profile, size_t most_rows)
{
    g_autoptr(GPtrArray) programs = group_by_program(profile);
    size_t shown = programs->len > most_rows ? most_rows - 1 : programs->len;
    g_autofree char *rest_name = g_strdup_printf("(%zu more)", programs->len - shown);
    struct program rest = {.name = rest_name};
    struct table table = TABLE_BEGIN(out, NAMES("Program", 20), FIGURES("Runs", 7),
                                     FIGURES("Largest peak", 12), FIGURES("Largest RSS", 11),
                                     FIGURES("Allocations", 11), FIGURES("Allocated", 9));
    for (size_t i = 0; i < programs->len; i++) {
        if (i < shown)
            write_program(&table, programs->pdata[i]);
        else
            program_add(&rest, programs->pdata[i]);
    }
    if (shown < programs->len)
        write_program(&table, &rest);
}

struct ranked {
    const struct process *process; /* first, for by_own_peak */
    int64_t rss_bytes;
    size_t rss_rank;
};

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

/* Options seldom tell two runs of a program apart, but the files that it works on do. */
static char *short_command(const struct process *process, bool in_fleet)
{
    g_autofree char *member = member_name(process);
    GString *text = g_string_new(process->program);
    if (in_fleet)
        g_string_printf(text, "%s: %s", member, process->program);
    if (process->forked)
        g_string_append(text, " (fork)");
    else if (!add_operands(text, process, false))
        add_operands(text, process, true);
    return g_string_free(text, FALSE);
}

void write_process_table(struct writer *out, const struct profile *profile, size_t top)
{
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(struct ranked));
    FOR_EACH (process, profile->processes)
        g_array_append_vals(order, &(struct ranked){process, process->memory.max_rss_bytes, 0}, 1);
    SORT_ITEMS(order, struct ranked, rss_bytes, LARGEST_FIRST);
    for (size_t i = 0; i < order->len; i++)
        g_array_index(order, struct ranked, i).rss_rank = i + 1;
    g_array_sort(order, by_own_peak);

    bool in_fleet = is_fleet(profile);
    struct table table =
        TABLE_BEGIN(out, NAMES("Process", 29), FIGURES("Pid", 7), FIGURES("Peak heap", 9),
                    FIGURES("#", 4), FIGURES("Max RSS", 8), FIGURES("#", 4), FIGURES("Time", 7));
    for (size_t i = 0; i < order->len; i++) {
        const struct ranked *row = &g_array_index(order, struct ranked, i);
        if (i >= top && row->rss_rank > top)
            continue;
        const struct process *process = row->process;
        g_autofree char *command = short_command(process, in_fleet);
        TABLE_ROW(&table, command, as_digits(process->pid).text,
                  as_bytes(own_peak_bytes(process)).text, as_digits((int64_t)i + 1).text,
                  as_bytes_or_dash(row->rss_bytes).text,
                  row->rss_bytes ? as_digits((int64_t)row->rss_rank).text : "-",
                  as_duration(process->duration_ns).text);
    }
}
