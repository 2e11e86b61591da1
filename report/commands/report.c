#include "report/analysis/chosen_moment.h"
#include "report/analysis/ranking.h"
#include "report/analysis/suppressions.h"
#include "report/analysis/symbols/symbols.h"
#include "report/cli/command.h"
#include "report/formats/format.h"
#include "report/input/find.h"
#include "report/input/load.h"
#include "report/input/outside.h"
#include "report/output.h"
#include "report/suffix.h"

#include <unistd.h>

static struct {
    int format;
    const char *output;
    bool show_arguments;
    const char *at;
} options = {.format = FORMAT_NOT_CHOSEN};

static struct site_options site_options;
static struct moment_request moment;
static struct repeated_text suppression_files;

static const struct option_row option_rows[] = {
    {"format", 'f', OPTION_CHOICE, OPTION(format), .choices = format_names,
     .help = "The form of the report. Default: text."},
    {"output", 'o', OPTION_TEXT, OPTION(output), .value_name = "FILE",
     .help = "Write to this file, not to stdout. A suffix such as .html or .json also chooses that "
             "format."},
    {"at", 0, OPTION_TEXT, OPTION(at), .value_name = "MOMENT",
     .help = "Show the holders at this moment: " MOMENT_FORMS "."},
    {"show-arguments", 0, OPTION_FLAG, OPTION(show_arguments),
     .help = "Put command-line arguments, which can hold passwords, in a format that is made for "
             "sharing."},
    {0},
};

/* A file of that name comes first. */
static bool names_pid(const char *word, pid_t *pid)
{
    return pid_parse(word, pid) && !g_file_test(word, G_FILE_TEST_EXISTS);
}

static void keep_recovered(const struct found_record *record, const struct recovered *found)
{
    const struct process *process = &found->process;
    g_autofree char *here = default_output_folder(process->program, process->pid);
    const char *own = record_own_folder(record, found);
    char path[PATH_MAX];
    g_autoptr(GError) error = NULL;
    if ((own && record_retire(record, process, own, path, NULL)) ||
        record_retire(record, process, here, path, &error))
        say("recovered the record of %ld into %s", process->pid, path);
    else
        say("%s", error->message);
}

static bool add_record(const struct found_record *record, GArray *processes,
                       struct scratch *scratch, GError **error)
{
    struct recovered found;
    pid_t pid = record_pid(record);
    if (!record_read(record, RECORD_WHOLE, scratch, &found, error))
        return false;
    if (record->alive)
        outside_split(record->visible.pid, &found, scratch);
    symbols_resolve_running(&found.process, record->visible.pid, scratch);
    if (record->alive) {
        say("process %d is still running; these are its figures so far", pid);
    } else {
        if (record->entry.id.pid_namespace && process_presence(&record->entry.id) == SEEMS_GONE)
            say("pid %d now belongs to another process; this is the one that had it before", pid);
        keep_recovered(record, &found);
    }
    g_array_append_val(processes, found.process);
    return true;
}

/* Files come first, so that a mistyped one fails before any record is consumed. */
static bool load(char *const *files, const GArray *records, struct scratch *scratch,
                 struct profile *profile, bool *is_whole, GError **error)
{
    if (!profile_load_readable(files, scratch, profile, is_whole, error))
        return false;
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(struct process));
    g_array_append_vals(processes, profile->processes.rows, (guint)profile->processes.count);
    FOR_EACH_ITEM (const struct found_record, record, records)
        if (!add_record(record, processes, scratch, error))
            return false;
    return profile_from_processes(processes, scratch, profile, error) &&
           profile_select(profile, &site_options, error);
}

static bool write_report(struct profile *profile, char *const *files, const char *source,
                         GError **error)
{
    const struct format *format = &formats[options.format];
    bool show_arguments = options.show_arguments || format->audience == FOR_OWNER;
    if (!show_arguments)
        profile_hide_arguments(profile);
    /* Several processes are added up, so each must count once. JSON only passes them on. */
    if (!is_one_process(profile) && format->write != format_json)
        profile_drop_superseded(profile);
    if (options.at && format->write != format_text && format->write != format_html) {
        g_autofree char *used = chosen_moment_text(profile);
        say("%s", used);
    }
    /* The other formats have no place for it. */
    if (format->audience != FOR_OWNER && format->write != format_html)
        FOR_EACH (process, profile->processes)
            if (process_attach_warning(process))
                say("process %ld was %s", process->pid, process_attach_warning(process));
    struct output output;
    if (!output_open(&output, options.output, files, show_arguments ? MODE_PRIVATE : MODE_SHARED,
                     error))
        return false;
    g_auto(KeptStacks) kept_stacks = {0};
    struct site_options sites = site_options;
    sites.kept_stacks = &kept_stacks;
    const struct format_options how = {.sites = &sites, .source = source};
    format->write(profile, &how, &output.writer);
    return output_close(&output, error);
}

/* A word names profiles, or else records. */
static bool sort_argument(char *word, GPtrArray *paths, GArray *records, GError **error)
{
    pid_t pid;
    struct found_record record;
    if (names_pid(word, &pid))
        return record_find(pid, &record, error) && g_array_append_val(records, record);
    g_auto(GStrv) profiles =
        g_file_test(word, G_FILE_TEST_IS_DIR) ? profiles_in(word, FINAL_ONLY, NULL) : NULL;
    bool has_profiles = profiles && *profiles;
    if (!has_profiles && records_find_at(word, records))
        return true;
    if (!has_profiles && strcmp(word, SHARED_MEMORY) == 0)
        return fail(error, "%s holds no record of a process that has ended", word);
    g_ptr_array_add(paths, word);
    return true;
}

static bool report(const struct call *call, GError **error)
{
    g_autoptr(GPtrArray) suppressions = suppressions_load(&suppression_files, error);
    if (!suppressions)
        return false;
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct found_record));
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (char **word = call->arguments; *word; word++)
        if (!sort_argument(*word, paths, records, error))
            return false;
    g_ptr_array_add(paths, NULL);
    g_auto(GStrv) files = profile_files((char **)paths->pdata, error);
    struct profile profile;
    bool is_whole = true;
    if (!files || !load(files, records, call->scratch, &profile, &is_whole, error))
        return false;
    profile_resolve(&profile, call->scratch);
    symbols_forget();
    suppressions_apply(suppressions, &profile, call->scratch);
    if (options.at &&
        !profile_choose_moment(&profile, &moment, site_options.of_mapped, call->scratch, error))
        return false;
    mapped_holders_find(&profile, &site_options, call->scratch);
    first_pinners_find(&profile, &site_options, call->scratch);
    bool has_source =
        call->count == 1 && records->len == 0 && g_strcmp0(call->arguments[0], "-") != 0;
    return write_report(&profile, files, has_source ? call->arguments[0] : NULL, error) && is_whole;
}

static int run_report(const struct call *call, GError **error)
{
    if (!format_follow_suffix(&options.format, format_names, options.output, error))
        return EXIT_USAGE;
    const char *name = format_names[options.format];
    site_options.at_moment = options.at != NULL;
    if (options.at && !moment_parse(options.at, &moment, error))
        return EXIT_USAGE;
    if (site_options.of_mapped && formats[options.format].write == format_massif)
        return complain(EXIT_USAGE, "%s shows only the heap, and takes no --mapped", name);
    if (formats[options.format].audience == FOR_SHARING_BINARY && !options.output &&
        isatty(STDOUT_FILENO))
        return complain(EXIT_USAGE, "%s is a binary format; name a file for it with -o", name);
    return report(call, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command report_command = {
    .name = "report",
    .purpose = "Show saved profiles, or recover what a killed process left",
    .synopsis = "[OPTIONS] PATH|PID...",
    .description =
        "Reports on profiles. A PATH is a profile, a run's folder for its final profiles, or - for "
        "stdin. One process gets every section in full; several are ranked, and --process picks "
        "one out.\n\n"
        "Given the pid of a process that was killed, it saves the record that was left as a "
        "profile, removes the record, and reports on that. For a running process it shows the "
        "figures so far. A folder of shared memory, such as /dev/shm or one that a container had "
        "as "
        "its own, stands for all the records that ended processes left in it.",
    .example = "heaptally report heaptally.git.4242\n"
               "heaptally report --format=html -o report.html profiles/\n"
               "heaptally report --at=peak:2 profiles/\n"
               "heaptally report --sort=growth 4242",
    .options = {{"Options", option_rows, &options},
                {"Call sites", site_option_rows, &site_options},
                {"Leaks", suppression_option_rows, &suppression_files}},
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .run = run_report,
};
