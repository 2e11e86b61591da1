#include "report/cli/command.h"
#include "report/commands/detach.h"
#include "report/input/find.h"
#include "report/input/interval.h"
#include "report/input/process_table.h"
#include "report/output.h"
#include "stats/host/clock.h"
#include "stats/host/sys.h"
#include "stats/text/sites_schema.h"
#include "stats/text/units.h"

#include <math.h>

static struct {
    const char *length;
    bool waits;
    const char *output;
    int stacks;
    const char *timeout;
    bool quiet;
} options;

static const struct option_row option_rows[] = {
    {"for", .kind = OPTION_TEXT, OPTION(length), .value_name = "TIME",
     .help =
         "Count for TIME, such as 30s or 5m, or until Ctrl-C. Then detach, and print what grew."},
    {"wait", 'w', OPTION_FLAG, OPTION(waits), .help = "The same, until Ctrl-C."},
    {"output", 'o', OPTION_TEXT, OPTION(output), .value_name = "FOLDER",
     .help = "Where profiles go. The default is heaptally.PROGRAM.PID in this folder."},
    {"stacks", .kind = OPTION_CHOICE, .choices = stacks_mode_names, OPTION(stacks),
     .initial = "sampled",
     .help = "How much of each allocation's call stack is taken, as for run."},
    {"quiet", 'q', OPTION_FLAG, OPTION(quiet), .help = "Print no summary."},
    {TIMEOUT_OPTION},
    {0},
};

static GStrv settings_for(pid_t pid)
{
    g_autofree char *name = process_name(pid);
    g_autofree char *usual = default_output_folder(name, pid);
    g_autofree char *folder =
        g_canonicalize_filename(options.output ? options.output : usual, NULL);
    GStrv settings = g_environ_setenv(NULL, "HEAPTALLY_OUTPUT", folder, TRUE);
    return g_environ_setenv(settings, "HEAPTALLY_STACKS", stacks_mode_names[options.stacks], TRUE);
}

/* Until the time is over, the user interrupts, or the process ends. */
static void wait_beside(const struct found_record *record, double length_us)
{
    enum { LOOK_US = 50000 };
    int64_t start_us = g_get_monotonic_time();
    for (int64_t spent_us = 0; (double)spent_us < length_us && record_is_alive(record) &&
                               !record_is_given_up(record) && !is_interrupted();
         spent_us = g_get_monotonic_time() - start_us)
        g_usleep((gulong)MIN(length_us - (double)spent_us, LOOK_US));
    interruptions_forget();
}

static bool start(struct attach_plan *plan, double length_us, struct found_record *record,
                  GError **error)
{
    g_auto(GStrv) settings = settings_for(plan->pid);
    AUTO_CLOSED int turn = -1;
    if (!attachment_await_turn(plan, &turn, error))
        return false;
    if (!attachment_start(plan, settings, error))
        return fail_within(error, "cannot attach to %d: ", plan->pid);
    if (!record_find(plan->pid, record, error)) {
        attachment_pause(plan, NULL);
        attachment_end(plan, NULL);
        return fail_within(error, "cannot attach to %d: ", plan->pid);
    }
    if (length_us < 0 && is_interrupted()) {
        interruptions_forget();
        attachment_pause(plan, NULL);
        record_remove(record);
        return attachment_end(plan, error) &&
               fail(error, "interrupted; %d is as it was", plan->pid);
    }
    return true;
}

static bool attach(struct attach_plan *plan, double length_us, GError **error)
{
    struct found_record record;
    if (!start(plan, length_us, &record, error))
        return false;
    g_autofree char *next = length_us < 0
                                ? g_strdup_printf("'heaptally top %d' shows what grows, and "
                                                  "'heaptally detach %d' ends it",
                                                  plan->pid, plan->pid)
                                : g_strdup("Ctrl-C ends it");
    if (!options.quiet)
        say("counting in %d, after a stop of %s; %s", plan->pid,
            as_duration(plan->stop_us * MICROSECOND_NS).text, next);
    if (length_us < 0)
        return true;
    wait_beside(&record, length_us);
    AUTO_CLOSED int turn = -1;
    if (!attachment_await_turn(plan, &turn, error))
        return false;
    if (record_is_given_up(&record))
        return fail(error, "another command has detached from %d, and saved its profile",
                    plan->pid);
    return detach_and_save(plan, &record, options.output, options.quiet, error);
}

static int run_attach(const struct call *call, GError **error)
{
    struct attach_plan plan;
    double length_us = options.waits ? INFINITY : -1;
    if (options.length && (!time_parse(options.length, &length_us) || !(length_us >= 0)))
        return complain(EXIT_USAGE, "--for: '%s' is not a time like 30s, 5m or 1h", options.length);
    int status = attach_plan_read(call->arguments[0], options.timeout, &plan);
    return status != EXIT_SUCCESS            ? status
           : attach(&plan, length_us, error) ? EXIT_SUCCESS
                                             : EXIT_FAILURE;
}

const struct command attach_command = {
    .name = "attach",
    .purpose = "Start counting in a process that is running already",
    .synopsis = "[OPTIONS] PID",
    .description =
        "Starts counting in a process that began with no preload, and returns. Until detach, every "
        "command for running processes works on it. Only what it allocates or maps from now on is "
        "counted. One of its threads is stopped for a few milliseconds, at a safe point.",
    .example = "heaptally attach --for=1m 4242\nheaptally attach 4242",
    .options = {{"Options", option_rows, &options}},
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run_attach,
};
