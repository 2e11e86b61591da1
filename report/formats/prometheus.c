/* Prometheus's text format, with no timestamps, which node_exporter's textfile collector refuses.
 * The series of one process are bounded in number and in the length of their labels. */

#include "report/formats/format.h"
#include "report/printable.h"
#include "stats/text/schema.h"

#define PREFIX "heaptally_"

enum { MAX_NAMED_ROWS = 20, MAX_LABEL_CHARACTERS = 100 };

/* A series for each row of a table. Every such row begins with its name. */
struct table_series {
    const char *name;
    const char *label;
    size_t table_offset; /* in a struct process */
    size_t row_bytes;
    size_t value_offset;
    enum metric metric; /* says how rows merge */
    const char *help;
};

#define OF_ROWS(table, type, member) \
    offsetof(struct process, table), sizeof(type), offsetof(type, member)

static const struct table_series tables[] = {
    {"phase_live_bytes", "phase", OF_ROWS(phases, struct phase_row, cost.live_bytes), METRIC_LIVE,
     "Live bytes, by the phase that allocated them."},
    {"phase_peak_bytes", "phase", OF_ROWS(phases, struct phase_row, peak_bytes), METRIC_PEAK,
     "The most live bytes while a phase was open."},
    {"arena_live_bytes", "arena", OF_ROWS(arenas, struct arena_row, cost.live_bytes), METRIC_LIVE,
     "Live bytes, by the name of the thread that allocated them."},
    {"tag_live_bytes", "tag", OF_ROWS(tags, struct tag_row, cost.live_bytes), METRIC_LIVE,
     "Live bytes, by the tag that they were allocated under."},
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

/* Names that were cut may have become equal, and a table may have its own "other". */
static void merge_row(GArray *merged, struct named_value row, enum metric metric)
{
    FOR_EACH_ITEM (struct named_value, known, merged) {
        if (strcmp(known->name, row.name) == 0) {
            known->value = metric_merge(metric, known->value, row.value);
            return;
        }
    }
    g_array_append_val(merged, row);
}

static void write_rows(struct writer *out, GStringChunk *texts, const struct target *target,
                       const struct table_series *table)
{
    any_list list;
    memcpy(&list, (const char *)target->process + table->table_offset, sizeof list);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct named_value));
    for (size_t i = 0; i < list.count; i++) {
        const void *row = list.rows + i * table->row_bytes;
        struct named_value named = {*(const char *const *)row, figure_at(row, table->value_offset)};
        g_array_append_val(rows, named);
    }
    SORT_ITEMS(rows, struct named_value, value, LARGEST_FIRST);

    g_autoptr(GArray) merged = g_array_new(FALSE, FALSE, sizeof(struct named_value));
    for (guint i = 0; i < rows->len; i++) {
        struct named_value row = g_array_index(rows, struct named_value, i);
        row.name = i < MAX_NAMED_ROWS ? label_value(texts, row.name) : OTHER_NAME;
        merge_row(merged, row, table->metric);
    }
    FOR_EACH_ITEM (const struct named_value, row, merged)
        write_format(out, PREFIX "%s{%s,%s=\"%s\"} %ld\n", table->name, target->labels,
                     table->label, row->name, row->value);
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

static void write_attachments(struct writer *out, const GArray *targets)
{
    static const char name[] = "rss_at_attach_bytes";
    bool has_heading = false;
    FOR_EACH_ITEM (const struct target, target, targets) {
        if (!target->process->attachment.measured)
            continue;
        if (!has_heading)
            write_heading(out, name, "RSS when heaptally attached. All else counts from then.");
        has_heading = true;
        write_format(out, PREFIX "%s{%s} %ld\n", name, target->labels,
                     target->process->attachment.rss_bytes);
    }
}

void format_prometheus(const struct profile *profile, const struct format_options *options,
                       struct writer *out)
{
    (void)options;
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4 * KIB);
    g_autoptr(GArray) targets = targets_of(texts, profile);
    FOR_EACH_METRIC (metric, prometheus) {
        const struct metric_row *row = &metric_rows[metric];
        const char *name = row->series ? row->series : row->key;
        write_heading(out, name, row->help);
        FOR_EACH_ITEM (const struct target, target, targets)
            if (process_has_metric(target->process, metric))
                write_format(out, PREFIX "%s{%s} %ld\n", name, target->labels,
                             process_metric(target->process, metric));
    }
    write_attachments(out, targets);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        write_heading(out, tables[i].name, tables[i].help);
        FOR_EACH_ITEM (const struct target, target, targets)
            write_rows(out, texts, target, &tables[i]);
    }
}
