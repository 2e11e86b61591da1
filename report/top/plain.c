#include "report/top/top.h"

#include "report/input/interval.h"
#include "report/output.h"
#include "report/printable.h"
#include "stats/text/mapped_summary.h"

#define READING_LINE "%9s %12s %12s %12s %9s %9s %9s "
#define LIST_LINE "%7s %-7s %12s %12s %12s %9s "
#define MAPPED_COLUMNS "%12s %12s "

static struct figure as_seconds(int64_t ns)
{
    struct figure figure;
    g_snprintf(figure.text, sizeof figure.text, "%.2f", (double)ns / SECOND_NS);
    return figure;
}

static void write_mapped(struct writer *out, const struct mapped *mapped)
{
    write_format(out, MAPPED_COLUMNS, as_digits(mapped->live_bytes).text,
                 as_digits(mapped->peak_bytes).text);
}

static void write_last_titles(struct writer *out, bool with_mapped, const char *last)
{
    if (with_mapped)
        write_format(out, MAPPED_COLUMNS, "mapped_bytes", "mapped_peak");
    write_format(out, "%s\n", last);
}

static void write_reading(struct writer *out, const struct watch *watch, bool with_mapped)
{
    const struct process *process = &watch->process;
    write_format(
        out, READING_LINE, as_seconds(process->duration_ns).text,
        as_digits(process->totals.live_bytes).text, as_digits(process->totals.peak_bytes).text,
        as_digits(process->memory.rss_bytes).text, as_digits(process->totals.live_blocks).text,
        as_digits(watch->rates.allocations).text, as_digits(watch->rates.frees).text);
    if (with_mapped)
        write_mapped(out, &process->mapped);
    write_escaped(out, process->current_phase);
    write_text(out, "\n");
}

static void say_ending(const struct process *process)
{
    g_autofree char *name = phrase_of(write_process_name, process);
    g_autofree char *ending = phrase_of(write_ending, process);
    say("%s %s", name, ending);
}

/* A process caught in exit or exec is unreadable for a moment, so one failure is let pass. */
static bool read_next(struct watch *watch, struct interval *interval, GError **error)
{
    interval_wait(interval);
    if (watch_read(watch, RECORD_WITHOUT_SITES, NULL))
        return true;
    interval_wait(interval);
    return watch_read(watch, RECORD_WITHOUT_SITES, error);
}

bool plain_follow(struct watch *watch, int64_t interval_us, int64_t count, bool with_mapped,
                  GError **error)
{
    struct output output;
    struct writer *out = output_to_stdout(&output);
    write_format(out, READING_LINE, "seconds", "live_bytes", "peak_bytes", "rss_bytes", "blocks",
                 "allocs/s", "frees/s");
    write_last_titles(out, with_mapped, "phase");
    if (!with_mapped && mapped_leads(&watch->process))
        say("most memory is outside malloc: %s is mapped; --mapped adds columns for that",
            as_bytes(watch->process.mapped.live_bytes).text);
    if (process_attach_warning(&watch->process))
        say("%s", process_attach_warning(&watch->process));
    struct interval interval = interval_begin(interval_us, watch->record.visible.pid);
    bool read = true;
    int last_state = PROCESS_RUNNING;
    for (int64_t lines = 0; read; read = read_next(watch, &interval, error)) {
        /* After exec, the next image may be one that is not profiled. */
        int state = watch->process.state;
        if (state != last_state || state == PROCESS_RUNNING) {
            write_reading(out, watch, with_mapped);
            lines++;
            writer_flush(out);
            if (state != PROCESS_RUNNING)
                say_ending(&watch->process);
        }
        last_state = state;
        if (out->error || watch->ended || lines == count)
            break;
    }
    interval_end(&interval);
    return read && output_close(&output, error);
}

static void write_listed(struct writer *out, const struct watch *watch, bool with_mapped)
{
    const struct process *process = &watch->process;
    write_format(out, LIST_LINE, as_digits(record_pid(&watch->record)).text,
                 watch->ended ? "ended" : "running", as_digits(process->totals.live_bytes).text,
                 as_digits(process->totals.peak_bytes).text,
                 as_digits(process->memory.rss_bytes).text, as_seconds(process->duration_ns).text);
    if (with_mapped)
        write_mapped(out, &process->mapped);
    write_escaped(out, process_label(process));
    write_text(out, "\n");
}

bool plain_list(bool with_mapped, GError **error)
{
    struct output output;
    struct writer *out = output_to_stdout(&output);
    write_format(out, LIST_LINE, "pid", "state", "live_bytes", "peak_bytes", "rss_bytes",
                 "seconds");
    write_last_titles(out, with_mapped, "program");
    g_autoptr(GArray) records = records_by_pid();
    for (guint i = 0; i < records->len; i++) {
        struct watch watch = {.record = g_array_index(records, struct found_record, i)};
        g_autoptr(GError) cause = NULL;
        if (watch_read(&watch, RECORD_WITHOUT_SITES, &cause))
            write_listed(out, &watch, with_mapped);
        else if (watch.record.alive)
            say("%s", cause->message);
        scratch_release(&watch.scratch);
    }
    return output_close(&output, error);
}
