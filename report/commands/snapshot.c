#include "report/analysis/ranking.h"
#include "report/analysis/resident_holders.h"
#include "report/analysis/symbols/symbols.h"
#include "report/cli/command.h"
#include "report/input/interval.h"
#include "report/input/request.h"
#include "report/output.h"
#include "stats/text/summary.h"

#include <unistd.h>

static struct {
    const char *output;
    const char *label;
    const char *interval;
    int64_t count;
    int64_t keep;
    bool quiet;
} options;

static const struct option_row option_rows[] = {
    {"output", 'o', OPTION_TEXT, OPTION(output), .value_name = "FILE",
     .help = "Write to this file, or - for stdout. A folder, which is what it names with "
             "--interval, gets numbered files. The default is the process's own folder."},
    {"label", 'l', OPTION_TEXT, OPTION(label), .value_name = "TEXT",
     .help = "A name for the snapshot and for the epoch that it closes."},
    {"interval", 'i', OPTION_TEXT, OPTION(interval), .value_name = "TIME",
     .help = "Take one every TIME, such as 30s or 5m, until the process ends."},
    {"count", 'n', OPTION_COUNT, OPTION(count), .value_name = "N", .least = 1,
     .help = "With --interval, stop after this many."},
    {"keep-snapshots", 'k', OPTION_COUNT, OPTION(keep), .value_name = "N", .least = 1,
     .help = "How many of the process's newest numbered snapshots to keep. The default is the "
             "number that it was started with."},
    {"quiet", 'q', OPTION_FLAG, OPTION(quiet), .help = "Print no summary."},
    {0},
};

static void summarize(struct snapshot *snapshot, struct scratch *scratch)
{
    struct output output;
    struct writer *out = output_to_stderr(&output);
    holders_find(&snapshot->process, &(struct site_options){0}, scratch);
    resident_holders_find(&snapshot->process, &(struct site_options){0}, scratch);
    first_pinners_find(&(struct profile){{&snapshot->process, 1}}, &(struct site_options){0},
                       scratch);
    summary_write(out, &snapshot->process, snapshot->path, scratch);
    writer_flush(out);
}

static bool show(struct snapshot *snapshot, struct scratch *scratch, GError **error)
{
    if (names_stdout(snapshot->path))
        return true;
    if (!options.quiet && !options.interval) {
        summarize(snapshot, scratch);
        /* The summary ends with the path, so on a terminal once is enough. */
        if (isatty(STDOUT_FILENO) && isatty(STDERR_FILENO))
            return true;
    }
    struct output output;
    struct writer *out = output_to_stdout(&output);
    (isatty(STDOUT_FILENO) ? write_escaped : write_text)(out, snapshot->path);
    write_text(out, "\n");
    return output_close(&output, error);
}

static bool take_one(const struct found_record *record, const struct snapshot_plan *plan,
                     GError **error)
{
    AUTO_RELEASED struct scratch scratch = {0};
    struct snapshot snapshot;
    return request_snapshot(record, plan, &scratch, &snapshot, error) &&
           show(&snapshot, &scratch, error);
}

/* One failure may be a process caught in exit or exec, so it takes two in a row to give up. */
static bool take_series(const struct found_record *record, const struct snapshot_plan *plan,
                        int64_t interval_us, GError **error)
{
    if (!take_one(record, plan, error))
        return false;
    struct interval interval = interval_begin(interval_us, record->visible.pid);
    int failures = 0;
    for (int64_t taken = 1; taken != options.count && failures < 2;) {
        interval_wait(&interval);
        if (!record_is_alive(record)) {
            say("process %d has ended", record_pid(record));
            break;
        }
        bool saved = take_one(record, plan, failures ? error : NULL);
        taken += saved;
        failures = saved ? 0 : failures + 1;
    }
    interval_end(&interval);
    return failures < 2;
}

static bool names_folder(const char *path)
{
    return options.interval || g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR);
}

static int run_snapshot(const struct call *call, GError **error)
{
    int64_t interval_us = 0;
    if (options.interval && !interval_parse(options.interval, &interval_us, error))
        return EXIT_USAGE;
    if (options.count && !options.interval)
        return complain(EXIT_USAGE, "--count needs --interval");
    if (options.interval && options.output && names_stdout(options.output))
        return complain(EXIT_USAGE, "with --interval, -o names a folder and cannot be stdout");
    struct found_record record;
    int status = request_find_target(call->arguments[0], &record);
    if (status != EXIT_SUCCESS)
        return status;

    struct snapshot_plan plan = {
        .label = options.label, .keep = options.keep, .name_sites = symbols_resolve_running};
    if (options.output)
        *(names_folder(options.output) ? &plan.folder : &plan.file) = options.output;
    bool done = options.interval ? take_series(&record, &plan, interval_us, error)
                                 : take_one(&record, &plan, error);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command snapshot_command = {
    .name = "snapshot",
    .purpose = "Save a profile of a running process",
    .synopsis = "[OPTIONS] PID",
    .description =
        "Saves a profile of a running process, and closes its epoch, so that the next snapshot can "
        "tell what changed. The process gets no signal and is not held up; it may be idle or "
        "stopped. The file's path goes to stdout, and a summary to stderr.",
    .example = "heaptally snapshot 4242\n"
               "heaptally snapshot --label=warm -o warm.json 4242\n"
               "heaptally snapshot --interval=5m --keep-snapshots=12 4242",
    .options = {{"Options", option_rows, &options}},
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run_snapshot,
};
