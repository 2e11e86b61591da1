#include "report/input/watch.h"

#include "report/input/load.h"
#include "report/input/outside.h"

int64_t per_second(int64_t amount, int64_t ns)
{
    if (amount <= 0 || ns <= 0)
        return 0;
    double rate = (double)amount * SECOND_NS / (double)ns + 0.5;
    return rate < (double)(INT64_MAX / 2) ? (int64_t)rate : INT64_MAX / 2;
}

/* A process that exits or calls exec leaves a profile in place of its record. */
static bool read_saved(const struct watch *watch, struct scratch *scratch, struct recovered *saved)
{
    g_auto(GStrv) files = profiles_in(watch->output_folder, FINAL_ONLY, NULL);
    g_autofree char *ending = g_strdup_printf(".%d.json", watch->record.entry.id.pid);
    const struct process *newest = NULL;
    for (char **file = files; file && *file; file++) {
        struct profile profile;
        if (!g_str_has_suffix(*file, ending) ||
            !profile_load((char *[]){*file, NULL}, scratch, &profile, NULL))
            continue;
        FOR_EACH (process, profile.processes)
            if (process->start_unix_ns >= (newest ? newest : &watch->process)->start_unix_ns)
                newest = process;
    }
    if (newest)
        *saved = (struct recovered){.process = *newest,
                                    .output_folder =
                                        scratch_text(scratch, watch->output_folder, PATH_MAX)};
    return newest != NULL;
}

static struct rates rates_between(const struct process *before, const struct process *after)
{
    int64_t ns = after->duration_ns - before->duration_ns;
    return (struct rates){
        per_second(after->totals.allocations - before->totals.allocations, ns),
        per_second(after->totals.frees - before->totals.frees, ns),
        per_second(after->totals.allocated_bytes - before->totals.allocated_bytes, ns),
    };
}

static void adopt(struct watch *watch, const struct recovered *next, struct scratch scratch)
{
    bool same_image = next->process.start_unix_ns == watch->process.start_unix_ns;
    watch->rates =
        rates_between(same_image ? &watch->process : &(struct process){0}, &next->process);
    watch->readings = same_image ? watch->readings + 1 : 1;
    scratch_release(&watch->scratch);
    watch->process = next->process;
    watch->output_folder = next->output_folder;
    watch->scratch = scratch;
    watch->ended = next->process.state == PROCESS_EXITED || next->process.state == PROCESS_KILLED;
}

/* With no record and no profile, the last reading is all that there will be. False if the process
 * still runs, so that there should have been one. */
static bool keep_last_reading(struct watch *watch, bool alive)
{
    watch->ended |= !alive;
    if (watch->ended && watch->process.state == PROCESS_RUNNING) {
        watch->process.state = PROCESS_EXITED;
        watch->process.exit_status = STATUS_UNKNOWN;
    }
    watch->rates = (struct rates){0};
    return watch->process.state != PROCESS_RUNNING;
}

bool watch_read(struct watch *watch, enum record_part part, GError **error)
{
    if (watch->ended && (watch->has_sites || part == RECORD_WITHOUT_SITES))
        return true;
    /* Asked first: whatever a dead process saved is there to be found. */
    bool alive = record_is_alive(&watch->record);
    struct scratch scratch = {0};
    struct recovered next;
    g_autoptr(GError) cause = NULL;
    bool in_record = record_read(&watch->record, part, &scratch, &next, &cause);
    if (in_record && alive && part == RECORD_WHOLE && watch->finds_pinners)
        outside_split(watch->record.visible.pid, &next, &scratch);
    /* It went on as a program that is not profiled, and its profile has been read. */
    bool escaped = alive && watch->has_sites && watch->process.state != PROCESS_RUNNING;
    if (in_record || (watch->readings > 0 && !escaped && read_saved(watch, &scratch, &next))) {
        adopt(watch, &next, scratch);
        watch->has_sites = !in_record || part == RECORD_WHOLE;
        watch->ended |= !alive;
        return true;
    }
    scratch_release(&scratch);
    return (watch->readings > 0 && keep_last_reading(watch, alive)) ||
           fail(error, "%s", cause->message);
}
