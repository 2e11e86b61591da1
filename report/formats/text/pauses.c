#include "report/formats/text/sections.h"
#include "stats/text/graph.h"
#include "stats/text/schema.h"

#include <glib.h>

enum { POWERS_OF_TWO = 64 };

/* Over all calls and sizes. */
static void write_histogram(struct writer *out, const struct process *process)
{
    struct duration_bucket sums[POWERS_OF_TWO] = {0};
    int64_t most = 0;
    FOR_EACH (pause, process->pauses) {
        FOR_EACH (bucket, pause->histogram) {
            struct duration_bucket *sum = &sums[g_bit_storage((gulong)bucket->max_ns)];
            sum->max_ns = larger(sum->max_ns, bucket->max_ns);
            sum->samples += bucket->samples;
            most = larger(most, sum->samples);
        }
    }
    if (!most)
        return;
    struct table table =
        TABLE_BEGIN(out, FIGURES("Up to", 8), FIGURES("Samples", 11), NAMES("", MAX_BAR_COLUMNS));
    for (const struct duration_bucket *sum = sums; sum < sums + POWERS_OF_TWO; sum++)
        if (sum->samples)
            TABLE_ROW(&table, as_duration(sum->max_ns).text, as_short_count(sum->samples).text,
                      as_bar(out->style, sum->samples, most, MAX_BAR_COLUMNS).text);
}

void write_pauses_section(struct writer *out, const struct process *process)
{
    if (process->pauses.count == 0)
        return;
    write_section_title(out, "Allocator pauses", "Time inside the allocator, from samples.");
    struct table table = TABLE_BEGIN(out, NAMES("Call", 8), FIGURES("Size up to", 10),
                                     FIGURES("Samples", 11), FIGURES("Median", 8),
                                     FIGURES("99%", 8), FIGURES("Worst", 8), FIGURES("In all", 8));
    int64_t total_ns = 0;
    FOR_EACH (pause, process->pauses) {
        TABLE_ROW(&table, pause_call_names[pause->call],
                  pause->max_bytes == ANY_SIZE_BYTES ? "any" : as_bytes(pause->max_bytes).text,
                  as_short_count(pause->samples).text, as_duration(pause->median_ns).text,
                  as_duration(pause->p99_ns).text, as_duration(pause->worst_ns).text,
                  as_duration(pause->estimated_total_ns).text);
        total_ns += pause->estimated_total_ns;
    }
    write_histogram(out, process);
    if (process->duration_ns)
        write_remark(out, "All threads spent an estimated %s in the allocator, %s of the run time.",
                     as_duration(total_ns).text, as_share(total_ns, process->duration_ns).text);
}
