#include "stats/text/phrases.h"

#include "stats/text/paragraph.h"
#include "stats/text/signals.h"

void write_process_name(struct writer *out, const struct process *process)
{
    const char *label = process_label(process);
    write_clipped(out, label, label == process->program ? NAME_COLUMNS : 2 * NAME_COLUMNS);
    if (process->merged.measured) {
        write_format(out, " (%s merged)", as_count(process->merged.profiles).text);
        return;
    }
    write_format(out, " (pid %ld", process->pid);
    if (process->rank != NO_RANK) {
        write_format(out, ", rank %ld on ", process->rank);
        write_clipped(out, process->host, NAME_COLUMNS);
    }
    write_text(out, ")");
}

void write_ending(struct writer *out, const struct process *process)
{
    if (process->state == PROCESS_RUNNING) {
        write_text(out, "is running");
    } else if (process->state == PROCESS_REPLACED) {
        write_text(out, "was replaced by ");
        write_clipped(out, *process->replaced_by ? process->replaced_by : "another program",
                      2 * NAME_COLUMNS);
        write_text(out, process->dropped_preload ? " without LD_PRELOAD" : "");
    } else if (process->state == PROCESS_EXITED) {
        write_text(out, "exited");
        if (process->exit_status != STATUS_UNKNOWN)
            write_format(out, " with status %ld", process->exit_status);
    } else if (process->signal) {
        write_text(out, "was killed by ");
        write_signal(out, process->signal);
    } else {
        /* An attached process's _exit is not seen. */
        write_text(out, process->attachment.measured ? "has ended" : "was killed or crashed");
    }
}

void write_merged(struct writer *out, const struct merged *merged)
{
    write_format(out, "%s smaller profile%s, past --keep-profiles, count%s only in the sums",
                 as_count(merged->profiles).text, plural(merged->profiles),
                 merged->profiles == 1 ? "s" : "");
    if (merged->killed)
        write_format(out, "; %s killed", as_count(merged->killed).text);
    if (merged->met_limit)
        write_format(out, "; %s met a limit", as_count(merged->met_limit).text);
    if (merged->warned)
        write_format(out, "; %s with warnings", as_count(merged->warned).text);
}

void write_holding(struct writer *out, int64_t bytes, int64_t blocks)
{
    write_format(out, "%s in %s block%s", as_bytes(bytes).text, as_count(blocks).text,
                 plural(blocks));
}

void write_calls(struct writer *out, const struct totals *totals)
{
    write_format(out, "%s allocation%s, %s free%s", as_count(totals->allocations).text,
                 plural(totals->allocations), as_count(totals->frees).text, plural(totals->frees));
    if (totals->failed)
        write_format(out, ", %s failed", as_count(totals->failed).text);
}

const char *moment_title(const struct process *process)
{
    static const char *const titles[] = {[PROCESS_RUNNING] = "Now",
                                         [PROCESS_EXITED] = "At exit",
                                         [PROCESS_REPLACED] = "At exec",
                                         [PROCESS_KILLED] = "At end"};
    return titles[process->state];
}

struct figure as_metric(enum metric metric, int64_t value)
{
    return metric_rows[metric].unit == UNIT_BYTES ? as_bytes(value) : as_short_count(value);
}
