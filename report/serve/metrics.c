#include "report/serve/metrics.h"

#include "report/formats/format.h"
#include "report/formats/prometheus.h"
#include "report/input/records.h"

#include <unistd.h>

static void write_gauge(struct writer *out, const char *name, const char *help, guint value)
{
    prometheus_write_heading(out, name, help);
    write_format(out, METRIC_PREFIX "%s %u\n", name, value);
}

void metrics_write(struct writer *out)
{
    struct scratch scratch = {0};
    g_autoptr(GArray) records = records_list();
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(struct process));
    guint unreadable = 0;
    for (guint i = 0; i < records->len; i++) {
        const struct found_record *record = &g_array_index(records, struct found_record, i);
        if (record->user != geteuid() || !record->alive || record->entry.replaced)
            continue;
        struct recovered found;
        if (record_read_part(record, RECORD_WITHOUT_SITES, &scratch, &found, NULL))
            g_array_append_val(processes, found.process);
        else
            unreadable += process_is_alive(&record->entry.id);
    }
    write_gauge(out, "processes", "Running processes that are measured.", processes->len);
    write_gauge(out, "unreadable_processes", "Running processes whose figures could not be read.",
                unreadable);
    format_prometheus(&(struct profile){{(struct process *)processes->data, processes->len}},
                      &(struct format_options){0}, out);
    scratch_release(&scratch);
}
