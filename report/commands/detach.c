#include "report/commands/detach.h"

#include "report/analysis/symbols/symbols.h"
#include "report/cli/command.h"
#include "report/formats/text/saved_summary.h"
#include "report/input/find.h"
#include "report/input/interval.h"
#include "report/input/outside.h"
#include "report/output.h"
#include "stats/host/sys.h"

static struct {
    const char *output;
    const char *timeout;
    bool quiet;
} options;

static const struct option_row option_rows[] = {
    {"output", 'o', OPTION_TEXT, OPTION(output), .value_name = "FOLDER",
     .help = "Where the profile goes. The default is the folder that attach chose."},
    {"quiet", 'q', OPTION_FLAG, OPTION(quiet), .help = "Print no summary."},
    {TIMEOUT_OPTION},
    {0},
};

int attach_plan_read(const char *pid_text, const char *timeout, struct attach_plan *plan)
{
    double patience_us;
    *plan = (struct attach_plan){0};
    if (!pid_parse(pid_text, &plan->pid))
        return complain(EXIT_USAGE, "'%s' is not a pid", pid_text);
    if (!time_parse(timeout, &patience_us) || !(patience_us >= 0 && patience_us <= G_TIME_SPAN_DAY))
        return complain(EXIT_USAGE, "--timeout: '%s' is not a time like 500ms or 1m, up to a day",
                        timeout);
    plan->patience_us = (int64_t)patience_us;
    interruptions_hold();
    return EXIT_SUCCESS;
}

static bool save(const struct found_record *record, struct recovered *found, const char *folder,
                 char path[PATH_MAX], GError **error)
{
    g_autofree char *usual = default_output_folder(found->process.program, record_pid(record));
    const char *own = record_own_folder(record, found);
    return record_retire(record, &found->process, folder ? folder : own ? own : usual, path, error);
}

bool detach_and_save(struct attach_plan *plan, const struct found_record *record,
                     const char *folder, bool is_quiet, GError **error)
{
    AUTO_RELEASED struct scratch scratch = {0};
    struct recovered found;
    struct process *process = &found.process;
    g_autoptr(GError) refusal = NULL;
    bool is_paused = record_is_alive(record) && attachment_pause(plan, &refusal);
    bool is_alive = record_is_alive(record) && process_goes_on(&record->visible);
    if (refusal && is_alive)
        return fail(error, "cannot detach from %d: %s", plan->pid, refusal->message);
    if (!record_read(record, RECORD_WHOLE, &scratch, &found, error))
        return false;
    if (is_paused)
        outside_split(plan->pid, &found, &scratch);
    else if (is_alive && process->state == PROCESS_RUNNING)
        process->state = PROCESS_REPLACED;
    bool has_ended =
        !is_paused || attachment_end(plan, &refusal) || !process_goes_on(&record->visible);
    if (is_alive)
        symbols_resolve_running(process, plan->pid, &scratch);
    else
        symbols_resolve(process, &scratch);
    char path[PATH_MAX];
    if (!save(record, &found, folder, path, error) ||
        !tell_of_saved(process, path, !is_quiet, &scratch, error))
        return false;
    return has_ended ||
           fail(error,
                "counting has stopped, but %d keeps its tables until 'heaptally detach %d' "
                "succeeds: %s",
                plan->pid, plan->pid, refusal->message);
}

/* An earlier detach has saved the profile, and could do no more. */
static bool tidy_up(struct attach_plan *plan, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    if (!attachment_pause(plan, &refusal))
        return refusal ? fail(error, "cannot detach from %d: %s", plan->pid, refusal->message)
                       : fail(error, "process %d is not attached", plan->pid);
    if (!attachment_end(plan, error))
        return fail_within(error, "cannot detach from %d: ", plan->pid);
    say("the profile of %d was saved earlier; now its tables are given back too", plan->pid);
    return true;
}

static bool detach(struct attach_plan *plan, struct scratch *scratch, GError **error)
{
    struct found_record record;
    struct recovered found;
    AUTO_CLOSED int turn = -1;
    if (!attachment_await_turn(plan, &turn, error))
        return false;
    if (!record_find(plan->pid, &record, NULL))
        return tidy_up(plan, error);
    if (!record_read(&record, RECORD_WITHOUT_SITES, scratch, &found, error))
        return false;
    if (!found.process.attachment.measured)
        return fail(error,
                    "process %d is profiled by the preload, which lasts until it ends; "
                    "'heaptally snapshot %d' saves a profile",
                    plan->pid, plan->pid);
    return detach_and_save(plan, &record, options.output, options.quiet, error);
}

static int run_detach(const struct call *call, GError **error)
{
    struct attach_plan plan;
    int status = attach_plan_read(call->arguments[0], options.timeout, &plan);
    return status != EXIT_SUCCESS                ? status
           : detach(&plan, call->scratch, error) ? EXIT_SUCCESS
                                                 : EXIT_FAILURE;
}

const struct command detach_command = {
    .name = "detach",
    .purpose = "Stop counting in a process, and save its profile",
    .synopsis = "[OPTIONS] PID",
    .description =
        "Ends what attach began, also if the process has ended since. The profile's path "
        "goes to stdout, and a summary of what grew to stderr.",
    .example = "heaptally detach 4242",
    .options = {{"Options", option_rows, &options}},
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run_detach,
};
