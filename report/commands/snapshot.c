#include "report/analysis/symbols/symbols.h"
#include "report/cli/command.h"
#include "report/formats/text/saved_summary.h"
#include "report/formats/text/tree.h"
#include "report/input/find.h"
#include "report/input/interval.h"
#include "report/input/request.h"
#include "report/output.h"
#include "report/suffix.h"

static struct {
    const char *output;
    const char *label;
    const char *interval;
    int64_t count;
    int64_t keep;
    bool tree;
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
    {"tree", 't', OPTION_FLAG, OPTION(tree),
     .help = "Also of its descendants. A file that -o names holds them all."},
    {"quiet", 'q', OPTION_FLAG, OPTION(quiet), .help = "Print no summary."},
    {0},
};

static bool wants_summary(void)
{
    return !options.quiet && !options.interval && !(options.output && names_stdout(options.output));
}

static bool take_one(const struct found_record *record, const struct snapshot_plan *plan,
                     GError **error)
{
    AUTO_RELEASED struct scratch scratch = {0};
    struct snapshot snapshot;
    return request_snapshot(record, plan, &scratch, &snapshot, error) &&
           tell_of_saved(&snapshot.process, snapshot.path, wants_summary(), &scratch, error);
}

struct member {
    const struct found_record *record;
    struct recovered found;
};

/* All are read before any is named, which takes longer. Returns whether none was missed, but those
 * that have ended meanwhile. */
static bool read_members(const GArray *tree, GArray *members, struct scratch *scratch)
{
    bool is_whole = true;
    FOR_EACH_ITEM (const struct found_record, record, tree) {
        g_autoptr(GError) error = NULL;
        struct member member = {.record = record};
        if (snapshot_take(record, options.label, scratch, &member.found, &error)) {
            g_array_append_val(members, member);
        } else if (record_is_at_hand(record)) {
            say("%s", error->message);
            is_whole = false;
        }
    }
    return is_whole;
}

/* Workers that have become another user are saved beside their parent. */
static bool save_members(GArray *members, const struct snapshot_plan *plan, struct scratch *scratch,
                         struct profile *profile, GError **error)
{
    const struct member *first = (struct member *)members->data;
    const char *folder = record_own_folder(first->record, &first->found);
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(struct process));
    FOR_EACH_ITEM (struct member, member, members) {
        char path[PATH_MAX];
        if (plan->file)
            plan->name_sites(&member->found.process, member->record->visible.pid, scratch);
        else if (!snapshot_save(member->record, plan, folder ? folder : ".", &member->found,
                                scratch, path, error) ||
                 !output_print_path(path, error))
            return false;
        g_array_append_val(processes, member->found.process);
    }
    return profile_from_processes(processes, scratch, profile, error) &&
           (!plan->file || (profile_write_all(plan->file, profile, error) &&
                            output_print_path(plan->file, error)));
}

static bool take_tree(const GArray *tree, const struct snapshot_plan *plan, GError **error)
{
    AUTO_RELEASED struct scratch scratch = {0};
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(struct member));
    struct profile profile;
    bool is_whole = read_members(tree, members, &scratch);
    if (members->len == 0)
        return fail(error, "no process of the tree could be read");
    if (!save_members(members, plan, &scratch, &profile, error))
        return false;
    if (wants_summary()) {
        struct output output;
        struct writer *out = output_to_stderr(&output);
        tree_write(out, &profile, TREE_IN_FULL);
        if (plan->file)
            tree_write_next(out, &profile, plan->file);
        writer_flush(out);
    }
    return is_whole || fail(error, "the snapshot lacks a process of the tree");
}

/* One process, or the tree under it as that is at each snapshot. */
struct target {
    struct found_record record;
    struct process_id root;
};

static bool target_is_alive(const struct target *target)
{
    return options.tree ? process_is_alive(&target->root) : record_is_alive(&target->record);
}

static bool take_next(const struct target *target, const struct snapshot_plan *plan, GError **error)
{
    if (!options.tree)
        return take_one(&target->record, plan, error);
    g_autoptr(GArray) tree = records_find_tree(target->root.pid, NULL, error);
    return tree && take_tree(tree, plan, error);
}

/* One failure may be a process caught in exit or exec, so it takes two in a row to give up. */
static bool take_series(const struct target *target, const struct snapshot_plan *plan,
                        int64_t interval_us, GError **error)
{
    if (!take_next(target, plan, error))
        return false;
    struct interval interval = interval_begin(interval_us, target->root.pid);
    int failures = 0;
    for (int64_t taken = 1; taken != options.count && failures < 2;) {
        interval_wait(&interval);
        if (!target_is_alive(target)) {
            say("process %d has ended",
                options.tree ? target->root.pid : record_pid(&target->record));
            break;
        }
        bool saved = take_next(target, plan, failures ? error : NULL);
        taken += saved;
        failures = saved ? 0 : failures + 1;
    }
    interval_end(&interval);
    return failures < 2;
}

static int find_target(const char *pid_text, struct target *target)
{
    g_autoptr(GArray) tree = NULL;
    int status = options.tree ? request_find_tree(pid_text, &target->root.pid, &tree)
                              : request_find_target(pid_text, &target->record);
    if (tree)
        process_identify(target->root.pid, &target->root, NULL);
    else
        target->root = target->record.visible;
    return status;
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
    if (options.output && !names_folder(options.output) &&
        !format_follow_suffix(&(int){FORMAT_NOT_CHOSEN}, (const char *[]){"json", NULL},
                              options.output, error))
        return EXIT_USAGE;
    struct target target = {0};
    int status = find_target(call->arguments[0], &target);
    if (status != EXIT_SUCCESS)
        return status;

    struct snapshot_plan plan = {
        .label = options.label, .keep = options.keep, .name_sites = symbols_resolve_running};
    if (options.output)
        *(names_folder(options.output) ? &plan.folder : &plan.file) = options.output;
    bool done = options.interval ? take_series(&target, &plan, interval_us, error)
                                 : take_next(&target, &plan, error);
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
               "heaptally snapshot --tree -o all.json 4242\n"
               "heaptally snapshot --interval=5m --keep-snapshots=12 4242",
    .options = {{"Options", option_rows, &options}},
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run_snapshot,
};
