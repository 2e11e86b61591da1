#include "report/analysis/phase_server.h"
#include "report/analysis/processes.h"
#include "report/analysis/ranking.h"
#include "report/analysis/resident_holders.h"
#include "report/analysis/stages.h"
#include "report/analysis/suppressions.h"
#include "report/analysis/symbols/symbols.h"
#include "report/cli/command.h"
#include "report/formats/text/site_text.h"
#include "report/formats/text/tree.h"
#include "report/formats/text/used_suppressions.h"
#include "report/launch/relay.h"
#include "report/launch/start.h"
#include "report/output.h"
#include "stats/text/cost_table.h"
#include "stats/text/site_summary.h"
#include "stats/text/stage_table.h"
#include "stats/text/summary.h"

enum { MOST_NOTES = 3, NOTE_BYTES = 512, MOST_LOST_SITES = 3, MOST_PHASES_IN_TREE = 6 };

static struct repeated_text suppression_files;
static struct repeated_text phase_patterns;

static void write_report(struct launch *launch)
{
    struct output output;
    struct writer *out = output_to_stderr(&output);
    struct process *sole = sole_subject(&launch->profile);
    struct process *subject = sole ? sole : largest_process(&launch->profile);
    if (!has_losses(&launch->profile))
        holders_find(subject, &(struct site_options){.own_only = !sole}, &launch->scratch);
    mapped_holders_find(&launch->profile, &(struct site_options){0}, &launch->scratch);
    first_pinners_find(&launch->profile, &(struct site_options){0}, &launch->scratch);
    stages_find(subject, &launch->scratch);
    if (sole) {
        resident_holders_find(sole, &(struct site_options){0}, &launch->scratch);
        bool is_command = sole->pid == launch->pid;
        bool needs_file = is_command && (launch->folder_is_shared || !launch->command_file);
        summary_write(out, sole, needs_file ? launch->command_file : launch->folder,
                      &launch->scratch);
    } else {
        tree_write(out, &launch->profile, TREE_ONE_SCREEN);
        write_stage_table(out, subject);
        if (has_own_phases(subject))
            write_phase_table(out, subject, MOST_PHASES_IN_TREE, &launch->scratch);
        site_summary_write(out, subject);
        tree_write_next(out, &launch->profile, launch->folder);
    }
    lost_sites_write(out, &launch->profile, (struct site_options){.top = MOST_LOST_SITES});
    write_used_suppressions(out, &launch->profile);
    writer_flush(out);
}

static void mention_running(const GArray *running, pid_t first_pid)
{
    char names[NOTE_BYTES];
    struct writer out = writer_to_text(names, sizeof names);
    for (guint i = 0; i < MIN(running->len, MOST_NOTES); i++) {
        write_text(&out, i > 0 ? ", " : "");
        write_process_name(&out, &g_array_index(running, struct process, i));
    }
    if (running->len > MOST_NOTES)
        write_format(&out, " and %u more", running->len - MOST_NOTES);
    say("still running, and not in this report: %s; see 'heaptally report %d'", names, first_pid);
}

static void mention_unmeasured(const GPtrArray *sentences)
{
    for (guint i = 0; i < MIN(sentences->len, MOST_NOTES); i++)
        say("%s", (const char *)sentences->pdata[i]);
    if (sentences->len > MOST_NOTES)
        say("%u more were not measured", sentences->len - MOST_NOTES);
}

static void mention_unscanned(const struct profile *profile)
{
    int64_t count = 0;
    FOR_EACH (process, profile->processes)
        count +=
            process->merged.measured
                ? (process->leaks.measured ? process->merged.killed : process->merged.processes)
                : !process->leaks.measured && process->state != PROCESS_REPLACED;
    if (count > 0)
        say("%ld process%s ended without a leak scan", count, count == 1 ? "" : "es");
}

/* A launcher such as env, whose successor was not measured, would only mislead. */
static bool has_report(const struct launch *launch)
{
    if (launch->profile.processes.count == 0)
        return false;
    const struct process *sole = sole_subject(&launch->profile);
    return !sole || sole->state != PROCESS_REPLACED || sole->totals.peak_bytes > TRIFLE_BYTES;
}

static void report_launch(struct launch *launch, const struct call *call)
{
    bool quiet = call->settings.quiet;
    if (!quiet && has_report(launch))
        write_report(launch);
    mention_unmeasured(launch->unmeasured);
    if (call->settings.leaks)
        mention_unscanned(&launch->profile);
    if (!quiet && launch->running->len > 0)
        mention_running(launch->running, launch->running_pid);
    if (!quiet && launch->staging_folder)
        say("%s appears when the last process has ended; until then the profiles are in %s",
            launch->folder, launch->staging_folder);
    g_autofree char *ending = launch_ending(launch);
    if (!quiet && !launch->command_measured)
        say("%s %s", call->arguments[0], ending);
}

static int run(const struct call *call, GError **error)
{
    if (suppression_files.count > 0 && !call->settings.leaks)
        return complain(EXIT_USAGE, "--suppressions needs --leaks");
    g_autoptr(GPtrArray) suppressions = suppressions_load(&suppression_files, error);
    if (!suppressions)
        return EXIT_USAGE;
    suppressions_pass_on(&suppression_files);
    g_autoptr(PhaseServer) phases =
        phase_server_start(&phase_patterns, !call->settings.quiet, error);
    if (!phases)
        return EXIT_NOT_LAUNCHED;
    const struct launch_plan plan = {.command = call->arguments,
                                     .folder = call->settings.output,
                                     .name_sites = symbols_resolve,
                                     .keep_profiles = call->settings.keep_profiles};
    struct launch launch;
    bool started = launch_run(&plan, &launch, error);
    suppressions_apply(suppressions, &launch.profile, &launch.scratch);
    if (started)
        report_launch(&launch, call);
    int status = started ? launch.wait_status : launch.failure_status;
    bool is_wrong = started && !phase_server_found_all(phases, error);
    launch_clear(&launch);
    if (is_wrong && status == 0)
        return EXIT_USAGE;
    return started ? relay_exit_status(status) : status;
}

const struct command run_command = {
    .name = "run",
    .purpose = "Run a command and report on its heap",
    .synopsis = "[OPTIONS] -- COMMAND [ARGUMENTS]",
    .description =
        "Runs COMMAND with every heap call counted, in it and in the processes that it starts. "
        "However it ends, one report goes to stderr, and each process leaves a profile in the "
        "output folder.\n\n"
        "Input, output, signals and the exit status pass through. If COMMAND cannot be started, "
        "the status is 127 (not found), 126 (not executable) or 125.",
    .example = "heaptally run -- git status\nheaptally run --stacks=all -o profiles -- make -j2",
    .options = {{"Phases", phase_option_rows, &phase_patterns},
                {"Leaks", suppression_option_rows, &suppression_files}},
    .measures = true,
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .run = run,
};
