#include "report/formats/page/overview.h"

#include "report/analysis/spread.h"
#include "report/analysis/suppressions.h"
#include "report/analysis/tree_rows.h"
#include "report/arrays.h"
#include "report/formats/page/calls.h"
#include "report/formats/page/flame.h"
#include "report/formats/page/page.h"
#include "report/printable.h"
#include "stats/strings.h"

/* Each bound holds for the largest, and again for the others that are in trouble. */
enum { LARGEST_VIEWS = 30, TROUBLED_VIEWS = 10, MOST_LISTED = 1000, NO_VIEW = -1 };

static void emit_troubles(struct json_writer *json, const struct process *process)
{
    EMIT_ARRAY (json, "troubles", JSON_ONE_LINE)
        for (size_t i = 0;; i++) {
            char text[4 * KIB];
            struct writer line = writer_to_text(text, sizeof text);
            const char *label = write_trouble(&line, process, i);
            if (!label)
                break;
            emit_open(json, NULL, '{', JSON_ONE_LINE);
            emit_text(json, "label", label);
            emit_text(json, "text", text);
            emit_close(json, '}');
        }
}

/* The last image with its parent's pid that began before it, or NULL. */
static const struct process *parent_of(const struct profile *profile, const struct process *child)
{
    for (const struct process *at = child; at-- > profile->processes.rows;)
        if (at->pid == child->ppid && at->run_id == child->run_id && !at->merged.measured &&
            (at->run_id || strcmp(at->host, child->host) == 0))
            return at;
    return NULL;
}

static void emit_listed(struct json_writer *json, const struct profile *profile,
                        const struct process *process, bool in_fleet, int64_t view)
{
    struct process shown = *process;
    shown.replaced_by = base_name(process->replaced_by);
    const struct process *parent = parent_of(profile, process);
    g_autofree char *name = short_command(process, false);
    g_autofree char *member = member_name(process);
    g_autofree char *ending = phrase_of(write_ending, &shown);
    emit_open(json, NULL, '{', JSON_ONE_LINE);
    emit_integer(json, "view", view);
    emit_text(json, "name", name);
    emit_text(json, "parent", parent ? parent->program : "");
    emit_integer(json, "pid", process->pid);
    emit_integer(json, "merged", process->merged.measured ? process->merged.profiles : 0);
    emit_integer(json, "snapshot", process->snapshot);
    emit_text(json, "member", in_fleet ? member : "");
    emit_text(json, "ending", ending);
    emit_integer(json, "peak_bytes", own_peak_bytes(process));
    emit_integer(json, "max_rss_bytes", process->memory.max_rss_bytes);
    emit_integer(json, "allocations", process->totals.allocations);
    emit_integer(json, "lost_bytes", own_metric(process, METRIC_LOST));
    emit_integer(json, "start_ns", process->start_unix_ns - profile->processes.rows->start_unix_ns);
    emit_integer(json, "duration_ns", process->duration_ns);
    emit_troubles(json, &shown);
    emit_close(json, '}');
}

/* A kill comes before the leaks of a thousand others. */
static GHashTable *troubled_to_open(const GPtrArray *ranked)
{
    GHashTable *chosen = g_hash_table_new(NULL, NULL);
    for (int pass = 0; pass < 2; pass++)
        for (guint i = LARGEST_VIEWS; i < ranked->len; i++) {
            struct process *process = ranked->pdata[i];
            if (g_hash_table_size(chosen) < TROUBLED_VIEWS &&
                (pass == 0 ? process->state == PROCESS_KILLED : is_in_trouble(process)))
                g_hash_table_add(chosen, process);
        }
    return chosen;
}

GPtrArray *emit_process_list(struct json_writer *json, const struct profile *profile,
                             const GPtrArray *ranked)
{
    GPtrArray *opened = g_ptr_array_new();
    g_autoptr(GHashTable) also_opened = troubled_to_open(ranked);
    bool in_fleet = is_fleet(profile);
    int also_listed = 0;
    EMIT_ARRAY (json, "list", JSON_LINES)
        for (guint i = 0; i < ranked->len; i++) {
            struct process *process = ranked->pdata[i];
            bool opens = i < LARGEST_VIEWS || g_hash_table_contains(also_opened, process);
            if (opens || i < MOST_LISTED || (is_in_trouble(process) && also_listed++ < MOST_LISTED))
                emit_listed(json, profile, process, in_fleet,
                            opens ? (int64_t)opened->len : NO_VIEW);
            if (opens)
                g_ptr_array_add(opened, process);
        }
    return opened;
}

static void emit_groups(struct json_writer *json, const char *key, const struct profile *profile,
                        enum process_grouping grouping)
{
    g_autoptr(GPtrArray) groups = process_groups_new(profile, grouping);
    EMIT_ARRAY (json, key, JSON_LINES)
        FOR_EACH_POINTER (const struct process_group, group, groups) {
            emit_open(json, NULL, '{', JSON_ONE_LINE);
            emit_text(json, "name", group->name);
            emit_integer(json, "runs", group->runs);
            emit_integer(json, "peak_bytes", group->of[METRIC_PEAK]);
            emit_integer(json, "max_rss_bytes", group->of[METRIC_MAX_RSS]);
            emit_integer(json, "allocations", group->of[METRIC_ALLOCATIONS]);
            emit_close(json, '}');
        }
}

static void emit_spread_table(struct json_writer *json, const struct spread_table *table)
{
    emit_open(json, NULL, '{', JSON_LINES);
    emit_text(json, "title", table->title);
    EMIT_ARRAY (json, "rows", JSON_LINES)
        FOR_EACH_ITEM (const struct spread_row, row, table->rows) {
            emit_open(json, NULL, '{', JSON_ONE_LINE);
            emit_text(json, "name", row->name);
            emit_flag(json, "in_bytes", metric_rows[row->metric].unit == UNIT_BYTES);
            emit_integer(json, "least", row->least);
            emit_integer(json, "median", row->median);
            emit_integer(json, "most", row->most);
            emit_text(json, "most_in", row->most_in);
            emit_close(json, '}');
        }
    emit_close(json, '}');
}

static void emit_spread(struct json_writer *json, const struct profile *profile,
                        const struct site_options *options)
{
    g_autoptr(Spread) spread = spread_new(profile, options);
    emit_open(json, "spread", '{', JSON_LINES);
    emit_text(json, "title", spread->title);
    EMIT_ARRAY (json, "tables", JSON_LINES)
        for (int i = 0; i < SPREAD_TABLES; i++)
            if (spread->tables[i].rows->len > 0)
                emit_spread_table(json, &spread->tables[i]);
    emit_close(json, '}');
}

void emit_suppressions(struct json_writer *json, const struct profile *profile)
{
    g_autoptr(GArray) sums = suppressions_sum(profile);
    EMIT_ARRAY (json, "suppressions", JSON_LINES)
        FOR_EACH_ITEM (const struct suppression_row, row, sums) {
            emit_open(json, NULL, '{', JSON_ONE_LINE);
            emit_text(json, "pattern", row->pattern);
            emit_integer(json, "blocks", row->blocks);
            emit_integer(json, "bytes", row->bytes);
            emit_close(json, '}');
        }
}

static void emit_sums(struct json_writer *json, const struct profile *profile)
{
    struct merged merged = all_merged(profile);
    int64_t scanned = 0;
    FOR_EACH (process, profile->processes)
        scanned += process->leaks.measured;
    char text[KIB];
    struct writer line = writer_to_text(text, sizeof text);
    write_merged(&line, &merged);
    emit_text(json, "merged", merged.profiles > 0 ? text : "");
    emit_integer(json, "scanned", scanned);
    emit_integer(json, "lost_bytes", merged_metric(profile, METRIC_LOST));
    emit_integer(json, "allocations", merged_metric(profile, METRIC_ALLOCATIONS));
    emit_integer(json, "allocated_bytes", merged_metric(profile, METRIC_ALLOCATED));
    FOR_EACH_METRIC (metric, summary)
        emit_integer(json, metric_rows[metric].key, merged_metric(profile, metric));
    emit_integer(json, "mapped_peak_bytes", merged_metric(profile, METRIC_MAPPED_PEAK));
}

void emit_overview(struct json_writer *json, const struct profile *profile, const GPtrArray *ranked,
                   const struct site_options *options)
{
    g_autofree char *command = command_text(profile->processes.rows);
    emit_open(json, "overview", '{', JSON_LINES);
    emit_text(json, "first_command", command);
    emit_flag(json, "has_arguments", ANY(process, profile->processes, process->command.count > 1));
    if (root_process(profile)) {
        struct process root = *root_process(profile);
        root.replaced_by = base_name(root.replaced_by);
        g_autofree char *ending = phrase_of(write_ending, &root);
        emit_text(json, "ending", ending);
    }
    emit_integer(json, "count", count_processes(profile));
    emit_integer(json, "profiles", ranked->len);
    emit_sums(json, profile);
    emit_integer(json, "median_peak_bytes",
                 (own_peak_bytes(ranked->pdata[(ranked->len - 1) / 2]) +
                  own_peak_bytes(ranked->pdata[ranked->len / 2])) /
                     2);
    emit_integer(json, "least_peak_bytes", own_peak_bytes(ranked->pdata[ranked->len - 1]));
    emit_groups(json, "programs", profile, BY_PROGRAM);
    if (is_fleet(profile)) {
        emit_groups(json, "members", profile, BY_MEMBER);
        emit_spread(json, profile, options);
    }
    emit_suppressions(json, profile);
    emit_combined_timeline(json, "together", profile);
    emit_calls(json, profile, options, MAX_PAGE_NODES / 2);
    emit_close(json, '}');
}
