#include "report/formats/text/sections.h"

#include <glib.h>

static char *epoch_name(const struct process *process, const struct epoch_row *epoch)
{
    bool open = epoch == &process->epochs.rows[process->epochs.count - 1];
    bool merged = epoch == process->epochs.rows && epoch->number > 1;
    const char *label = open ? "(open)" : epoch->label;
    return g_strchomp(
        g_strdup_printf("%s%ld %s", merged ? "1-" : "", epoch->number, label ? label : ""));
}

static void write_heap_table(struct writer *out, const struct process *process)
{
    struct table table = TABLE_BEGIN(out, NAMES("Epoch", 19), FIGURES("From", 8),
                                     FIGURES("Until", 8), FIGURES("Before", 8), FIGURES("Peak", 8),
                                     FIGURES("After", 8), FIGURES("Change", 9));
    FOR_EACH (epoch, process->epochs) {
        g_autofree char *name = epoch_name(process, epoch);
        TABLE_ROW(&table, name, as_duration(epoch->start_ns).text, as_duration(epoch->end_ns).text,
                  as_bytes(epoch->before_bytes).text, as_bytes(epoch->peak_bytes).text,
                  as_bytes(epoch->after_bytes).text,
                  as_bytes_change(epoch->after_bytes - epoch->before_bytes).text);
    }
}

static void write_calls_table(struct writer *out, const struct process *process)
{
    struct table table = TABLE_BEGIN(
        out, NAMES("Epoch", 13), FIGURES("Allocations", 11), FIGURES("Allocated", 9),
        FIGURES("Freed", 8), FIGURES("Kept", 8), FIGURES("Kept blocks", 11), FIGURES("Pause", 8));
    FOR_EACH (epoch, process->epochs) {
        g_autofree char *name = epoch_name(process, epoch);
        TABLE_ROW(&table, name, as_short_count(epoch->allocations).text,
                  as_bytes(epoch->allocated_bytes).text, as_bytes(epoch->freed_bytes).text,
                  as_bytes(epoch->kept_bytes).text, as_short_count(epoch->kept_blocks).text,
                  epoch->pause_ns ? as_duration(epoch->pause_ns).text : "-");
    }
}

void write_epochs_section(struct writer *out, const struct process *process)
{
    if (process->epochs.count < 2)
        return;
    write_section_title(
        out, "Epochs",
        "Each snapshot closes an epoch. Kept is what was allocated in it and is still live: a "
        "cache keeps from the early epochs, steady growth from all of them.");
    write_heap_table(out, process);
    write_calls_table(out, process);
}
