#include "report/analysis/suppressions.h"
#include "report/check/reports.h"
#include "report/cli/command.h"
#include "report/output.h"
#include "stats/text/paragraph.h"

static struct {
    struct check_plan plan;
    struct repeated_text tolerances;
    struct report_requests reports;
    bool show_arguments;
} options;

#define FILE_OPTION(member) .kind = OPTION_TEXT, OPTION(member), .value_name = "FILE"

static const struct option_row option_rows[] = {
    {"baseline", FILE_OPTION(plan.baseline_path), .help = "Compare with the figures in this file."},
    {"update", .kind = OPTION_FLAG, OPTION(plan.update),
     .help = "Record the baseline instead of comparing with it."},
    {"budget", FILE_OPTION(plan.budget_path), .help = "Enforce the limits in this INI file."},
    {"tolerance", .kind = OPTION_REPEATED, OPTION(tolerances), .value_name = "[METRIC=]AMOUNT",
     .help = "How far a figure may exceed the baseline: 2%, peak=5%, live=64k, allocations=0, "
             "max_rss=off. May "
             "be repeated. The default is 1%, and at least 8 KiB or 32 allocations; at least 1 MiB "
             "of mapped_peak; and 5% or 1 MiB of max_rss."},
    {"runs", .kind = OPTION_COUNT, OPTION(plan.most_runs), .value_name = "N", .least = 1,
     .help = "How many runs to record (5, or 20 with threads or noise), or the most that may "
             "confirm a noisy regression (10)."},
    {"prepare", .kind = OPTION_TEXT, OPTION(plan.runs.prepare), .value_name = "COMMAND",
     .help = "A shell command to run, unmeasured, before each run."},
    {"clean-env", .kind = OPTION_FLAG, OPTION(plan.runs.clean_environment),
     .help = "Give the command no variables but PATH, HOME, TMPDIR and the loader's. Shells and "
             "make allocate for each one."},
    {"ignore", .kind = OPTION_REPEATED, OPTION(plan.runs.ignored), .value_name = "PATTERN",
     .help = "Leave out the programs whose names match. May be repeated."},
    OVERRULING_ROWS(offsetof(__typeof__(options), plan.runs.sites.overrulings)),
    {0},
};

static const struct option_row report_rows[] = {
    {"junit", FILE_OPTION(reports.junit), .help = "Write the result as JUnit XML."},
    {"markdown", FILE_OPTION(reports.markdown), .help = "Write the result as Markdown."},
    {"json", FILE_OPTION(reports.json), .help = "Write the result as JSON."},
    {"html", FILE_OPTION(reports.html), .help = "Write a page with the verdict and the run."},
    {"github", .kind = OPTION_FLAG, OPTION(reports.github),
     .help = "Print annotations for GitHub Actions, and add to the step's summary."},
    {"show-arguments", .kind = OPTION_FLAG, OPTION(show_arguments),
     .help = "Let these reports quote the command line."},
    {0},
};

static bool make_plan(const struct call *call, struct check_plan *plan, GError **error)
{
    *plan = options.plan;
    plan->runs.command = call->arguments;
    plan->runs.scanned = call->settings.leaks;
    plan->folder = call->settings.output;
    plan->tolerances = tolerances_default();
    if (plan->update && !plan->baseline_path)
        return fail(error, "--update needs --baseline FILE");
    if (!plan->baseline_path && !plan->budget_path && !plan->runs.scanned)
        return fail(error, "there is nothing to check: give --baseline FILE, --budget FILE or "
                           "--leaks");
    FOR_EACH (text, options.tolerances) {
        if (!tolerances_set(&plan->tolerances, *text, error))
            return fail_within(error, "--tolerance: ");
    }
    return true;
}

static void default_to(const char *variable, const char *value)
{
    const char *chosen = g_getenv(variable);
    if (!chosen || !*chosen)
        g_setenv(variable, value, TRUE);
}

/* This very command line, with --update after "check". */
static char *update_command(void)
{
    g_autofree char *words = NULL;
    size_t length;
    if (!g_file_get_contents("/proc/self/cmdline", &words, &length, NULL))
        return NULL;
    size_t capacity = length * strlen("\\xNN") + KIB;
    struct writer out = writer_to_text(g_malloc(capacity), capacity);
    int index = 0;
    for (const char *word = words; word < words + length; word += strlen(word) + 1, index++) {
        write_text(&out, index == 0 ? "" : index == 2 ? " --update " : " ");
        write_shell_word(&out, word);
    }
    return out.buffer;
}

/* A run that is over its budget would not be recorded. */
static bool calls_for_update(const struct verdict *verdict)
{
    bool differs = false;
    FOR_EACH_FINDING (finding, verdict->findings) {
        if (finding_fails(finding) && finding->budget_line)
            return false;
        differs |= verdict->status ? finding_fails(finding) && finding->from_baseline
                                   : finding->outcome == OUTCOME_IMPROVED;
    }
    return differs;
}

static void print_verdict(const struct verdict *verdict, bool quiet)
{
    struct output output;
    struct writer *out = output_to_stderr(&output);
    if (verdict->problem)
        say("%s", verdict->problem);
    else if (verdict->status || !quiet)
        verdict_write_text(out, verdict);
    writer_flush(out);
}

static int run_check(const struct call *call, GError **error)
{
    struct check check = {0};
    if (!make_plan(call, &check.plan, error))
        return CHECK_WRONG_CALL;
    default_to("HEAPTALLY_PEAK", "exact");
    default_to("HEAPTALLY_STACKS", "all");
    check_run(&check);

    g_autofree char *update = calls_for_update(&check.verdict) ? update_command() : NULL;
    check.verdict.update_command = update;
    check.verdict.show_arguments = options.show_arguments;
    print_verdict(&check.verdict, call->settings.quiet);
    int status = (int)check.verdict.status;
    if (!reports_save(&options.reports, &check, error))
        status = status ? status : CHECK_WRONG_CALL;
    check_clear(&check);
    return status;
}

const struct command check_command = {
    .name = "check",
    .purpose = "Fail a build when a command's heap grows",
    .synopsis = "[--baseline FILE [--update]] [--budget FILE] -- COMMAND",
    .description =
        "Runs COMMAND and judges its peak, allocations, bytes allocated and bytes live at exit: "
        "for the whole command, and for each program, phase and task. A failure names the "
        "functions that grew, and keeps the profile. With --leaks, lost bytes are judged too.\n\n"
        "Here --peak=exact and --stacks=all are the defaults.\n\n"
        "The status is 0 for a pass, 1 for a regression, 2 for a wrong call or an unreadable file, "
        "and 3 if COMMAND failed or was not measured.",
    .example = "heaptally check --baseline app.heap --update -- ./app input.txt\n"
               "heaptally check --baseline app.heap -- ./app input.txt\n"
               "heaptally check --budget heap.ini --prepare 'make clean' -- make",
    .options = {{"Options", option_rows, &options},
                {"Reports", report_rows, &options},
                {"Phases", phase_option_rows, &options.plan.runs.phase_patterns},
                {"Leaks", suppression_option_rows, &options.plan.suppression_paths}},
    .measures = true,
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .run = run_check,
};
