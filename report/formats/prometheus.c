/* Prometheus's text format, with no timestamps, which node_exporter's textfile collector refuses.
 * The series of one process are bounded in number and in the length of their labels. */

#include "report/analysis/processes.h"
#include "report/formats/format.h"
#include "report/printable.h"
#include "stats/sort.h"
#include "stats/text/schema.h"

#include <glib.h>

#define PREFIX "heaptally_"

enum { MAX_NAMED_ROWS = 20, MAX_LABEL_CHARACTERS = 100 };

struct metric {
    const char *name;
    const char *help;
    size_t offset; /* of its value, in the process or in a row */
};

#define OF_PROCESS(member) offsetof(struct process, member)

static const struct metric process_metrics[] = {
    {"live_bytes", "Requested bytes in live heap blocks.", OF_PROCESS(totals.live_bytes)},
    {"live_blocks", "Live heap blocks.", OF_PROCESS(totals.live_blocks)},
    {"peak_bytes", "The most live bytes since the start.", OF_PROCESS(totals.peak_bytes)},
    {"peak_error_bytes", "How far the true peak may be from heaptally_peak_bytes.",
     OF_PROCESS(totals.peak_error_bytes)},
    {"allocations_total", "Successful allocations.", OF_PROCESS(totals.allocations)},
    {"frees_total", "Blocks freed.", OF_PROCESS(totals.frees)},
    {"failed_allocations_total", "Requests that were refused.", OF_PROCESS(totals.failed)},
    {"allocated_bytes_total", "Bytes requested by all allocations.",
     OF_PROCESS(totals.allocated_bytes)},
    {"resident_bytes", "Resident memory at the latest reading, or 0.",
     OF_PROCESS(memory.rss_bytes)},
};

/* A series for each row of a table. Every such row begins with its name. */
struct table_metric {
    struct metric metric;
    const char *label;
    size_t table_offset;
    size_t row_bytes;
    bool is_highest; /* rows that merge keep the highest value, not the sum */
};

static const struct table_metric table_metrics[] = {
    {{"phase_live_bytes", "Live bytes, by the phase that allocated them.",
      offsetof(struct phase_row, cost.live_bytes)},
     "phase",
     OF_PROCESS(phases),
     sizeof(struct phase_row),
     false},
    {{"phase_peak_bytes", "The most live bytes while a phase was open.",
      offsetof(struct phase_row, peak_bytes)},
     "phase",
     OF_PROCESS(phases),
     sizeof(struct phase_row),
     true},
    {{"arena_live_bytes", "Live bytes, by the name of the thread that allocated them.",
      offsetof(struct arena_row, cost.live_bytes)},
     "arena",
     OF_PROCESS(arenas),
     sizeof(struct arena_row),
     false},
    {{"tag_live_bytes", "Live bytes, by the tag that they were allocated under.",
      offsetof(struct tag_row, cost.live_bytes)},
     "tag",
     OF_PROCESS(tags),
     sizeof(struct tag_row),
     false},
};

/* A process, and the labels that tell it from the others. */
struct target {
    const struct process *process;
    const char *labels;
};

struct named_value {
    const char *name; /* as a label's value */
    int64_t value;
};

static int64_t value_in(const void *row, const struct metric *metric)
{
    return *(const int64_t *)((const char *)row + metric->offset);
}

static const char *label_value(GStringChunk *texts, const char *text)
{
    g_autofree char *plain = printable(text);
    g_autofree char *cut =
        g_utf8_substring(plain, 0, MIN(g_utf8_strlen(plain, -1), MAX_LABEL_CHARACTERS));
    g_autoptr(GString) value = g_string_new(cut);
    g_string_replace(value, "\\", "\\\\", 0);
    g_string_replace(value, "\"", "\\\"", 0);
    return g_string_chunk_insert_const(texts, value->str);
}

static const char *labels_of(GStringChunk *texts, const struct process *process, bool in_fleet)
{
    g_autoptr(GString) labels = g_string_new(NULL);
    g_string_printf(labels, "program=\"%s\",pid=\"%ld\"", label_value(texts, process->program),
                    process->pid);
    if (process->image > 0)
        g_string_append_printf(labels, ",image=\"%ld\"", process->image);
    if (in_fleet)
        g_string_append_printf(labels, ",host=\"%s\"", label_value(texts, process->host));
    if (process->rank != NO_RANK)
        g_string_append_printf(labels, ",rank=\"%ld\"", process->rank);
    return g_string_chunk_insert_const(texts, labels->str);
}

/* A series may appear only once. So of the processes with equal labels the last one stands, be they
 * snapshots of one process, or two that had one pid in turn. */
static GArray *targets_of(GStringChunk *texts, const struct profile *profile)
{
    GArray *targets = g_array_new(FALSE, FALSE, sizeof(struct target));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    bool in_fleet = is_fleet(profile);
    for (size_t i = profile->processes.count; i-- > 0;) {
        const struct process *process = &profile->processes.rows[i];
        struct target target = {process, labels_of(texts, process, in_fleet)};
        if (g_hash_table_add(seen, (void *)target.labels))
            g_array_append_val(targets, target);
    }
    return targets;
}

static int by_value(const void *a, const void *b)
{
    return descending(((const struct named_value *)a)->value,
                      ((const struct named_value *)b)->value);
}

/* Names that were cut may have become equal, and a table may have its own "other". */
static void merge_row(GArray *merged, struct named_value row, bool is_highest)
{
    for (guint i = 0; i < merged->len; i++) {
        struct named_value *known = &g_array_index(merged, struct named_value, i);
        if (strcmp(known->name, row.name) == 0) {
            known->value = is_highest ? larger(known->value, row.value) : known->value + row.value;
            return;
        }
    }
    g_array_append_val(merged, row);
}

static void write_rows(struct writer *out, GStringChunk *texts, const struct target *target,
                       const struct table_metric *table)
{
    any_list list;
    memcpy(&list, (const char *)target->process + table->table_offset, sizeof list);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct named_value));
    for (size_t i = 0; i < list.count; i++) {
        const void *row = list.rows + i * table->row_bytes;
        struct named_value named = {*(const char *const *)row, value_in(row, &table->metric)};
        g_array_append_val(rows, named);
    }
    g_array_sort(rows, by_value);

    g_autoptr(GArray) merged = g_array_new(FALSE, FALSE, sizeof(struct named_value));
    for (guint i = 0; i < rows->len; i++) {
        struct named_value row = g_array_index(rows, struct named_value, i);
        row.name = i < MAX_NAMED_ROWS ? label_value(texts, row.name) : OTHER_NAME;
        merge_row(merged, row, table->is_highest);
    }
    for (guint i = 0; i < merged->len; i++) {
        const struct named_value *row = &g_array_index(merged, struct named_value, i);
        write_format(out, PREFIX "%s{%s,%s=\"%s\"} %ld\n", table->metric.name, target->labels,
                     table->label, row->name, row->value);
    }
}

/* A name that ends in _total is a counter's; any other is a gauge's. */
static void write_heading(struct writer *out, const char *name, const char *help)
{
    write_format(out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help, name,
                 g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

void prometheus_write_gauge(struct writer *out, const char *name, const char *help, int64_t value)
{
    write_heading(out, name, help);
    write_format(out, PREFIX "%s %ld\n", name, value);
}

void format_prometheus(const struct profile *profile, const struct format_options *options,
                       struct writer *out)
{
    (void)options;
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4 * KIB);
    g_autoptr(GArray) array = targets_of(texts, profile);
    LIST(struct target) targets = {(struct target *)array->data, array->len};
    for (size_t i = 0; i < COUNT_OF(process_metrics); i++) {
        const struct metric *metric = &process_metrics[i];
        write_heading(out, metric->name, metric->help);
        FOR_EACH (target, targets)
            write_format(out, PREFIX "%s{%s} %ld\n", metric->name, target->labels,
                         value_in(target->process, metric));
    }
    for (size_t i = 0; i < COUNT_OF(table_metrics); i++) {
        const struct metric *metric = &table_metrics[i].metric;
        write_heading(out, metric->name, metric->help);
        FOR_EACH (target, targets)
            write_rows(out, texts, target, &table_metrics[i]);
    }
}
