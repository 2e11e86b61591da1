#include "report/diff/diff.h"
#include "report/analysis/chosen_moment.h"
#include "report/analysis/symbols/symbols.h"
#include "report/cli/command.h"
#include "report/input/load.h"
#include "report/output.h"
#include "report/suffix.h"

#define DIFF_FORMATS(X) X(text) X(json) X(html)
#define FORMAT_NAME(name) #name,
#define FORMAT_WRITER(name) diff_write_##name,

static const char *const format_names[] = {DIFF_FORMATS(FORMAT_NAME) NULL};
static diff_format *const format_writers[] = {DIFF_FORMATS(FORMAT_WRITER)};

static struct {
    int format;
    const char *output;
    struct repeated_text at;
} options = {.format = FORMAT_NOT_CHOSEN};

static struct site_options site_options;

static const struct option_row option_rows[] = {
    {"format", 'f', OPTION_CHOICE, OPTION(format), .choices = format_names,
     .help = "The form of the result. Default: text."},
    {"output", 'o', OPTION_TEXT, OPTION(output), .value_name = "FILE",
     .help =
         "Write to this file, not to stdout. The suffix .html or .json also chooses that format."},
    {"at", 0, OPTION_REPEATED, OPTION(at), .value_name = "MOMENT",
     .help = "Compare the holders at this moment: " MOMENT_FORMS ". Given twice, the first is "
             "OLD's and the second NEW's, and NEW may be left out."},
    {0},
};

static bool load_side(char *path, struct scratch *scratch, struct profile *profile, bool *is_whole,
                      GError **error)
{
    if (!profile_load_readable((char *[]){path, NULL}, scratch, profile, is_whole, error))
        return false;
    profile_drop_superseded(profile);
    const struct site_options which = {.process = site_options.process,
                                       .of_mapped = site_options.of_mapped};
    return profile_select(profile, &which, error) || fail_within(error, "%s: ", path);
}

static bool parse_moments(const struct call *call, struct moment_request moments[2], GError **error)
{
    size_t count = options.at.count;
    site_options.at_moment = count > 0;
    if (count > 2)
        return fail(error, "diff takes --at once or twice");
    if (call->count == 1 && count < 2)
        return fail(error, "diff needs OLD and NEW, or one profile and --at twice");
    return count == 0 || (moment_parse(options.at.rows[0], &moments[0], error) &&
                          moment_parse(options.at.rows[count - 1], &moments[1], error));
}

static void *copy_of(const void *rows, size_t count, size_t row_bytes, struct scratch *scratch)
{
    void *copy = scratch_take(scratch, count, row_bytes);
    return copy && count > 0 ? memcpy(copy, rows, count * row_bytes) : copy;
}

#define COPY_ROWS(list) \
    ((list).rows = copy_of((list).rows, (list).count, sizeof *(list).rows, scratch))

/* A side of its own, since choosing a moment writes to the rows. The path may be stdin. */
static bool copy_side(const struct profile *from, struct scratch *scratch, struct profile *to,
                      GError **error)
{
    *to = *from;
    COPY_ROWS(to->processes);
    FOR_EACH (process, to->processes) {
        COPY_ROWS(process->sites.rows);
        COPY_ROWS(process->sites.mapped_rows);
    }
    return !scratch->exhausted || fail(error, "there is not enough memory for the call sites");
}

static int run_diff(const struct call *call, GError **error)
{
    struct moment_request moments[2];
    if (!format_follow_suffix(&options.format, format_names, options.output, error) ||
        !parse_moments(call, moments, error))
        return EXIT_USAGE;
    bool is_whole = true;
    g_auto(GStrv) files = profile_files(call->arguments, error);
    struct profile old = {0};
    struct profile new = {0};
    if (!files || !load_side(call->arguments[0], call->scratch, &old, &is_whole, error) ||
        !(call->count == 2 ? load_side(call->arguments[1], call->scratch, &new, &is_whole, error)
                           : copy_side(&old, call->scratch, &new, error)))
        return EXIT_FAILURE;
    if (site_options.at_moment &&
        (!profile_choose_moment(&old, &moments[0], site_options.of_mapped, call->scratch, error) ||
         !profile_choose_moment(&new, &moments[1], site_options.of_mapped, call->scratch, error)))
        return EXIT_FAILURE;
    /* A phase may be new, or gone. */
    if (!profile_select(&old, &site_options, NULL) && !profile_select(&new, &site_options, error))
        return EXIT_FAILURE;
    profile_resolve(&old, call->scratch);
    profile_resolve(&new, call->scratch);
    symbols_forget();

    struct output output;
    if (!output_open(&output, options.output, files, MODE_SHARED, error))
        return EXIT_FAILURE;
    g_autoptr(Diff) diff = diff_new(&old, &new, &site_options);
    format_writers[options.format](&output.writer, diff);
    return output_close(&output, error) && is_whole ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command diff_command = {
    .name = "diff",
    .purpose = "Show what grew and shrank between two runs, snapshots or moments",
    .synopsis = "[OPTIONS] OLD [NEW]",
    .description =
        "Compares totals, phases, arenas and call sites, largest change first. OLD and NEW are "
        "each a profile or a run's folder.\n\n"
        "Call sites match by function name, so the program may have been rebuilt or moved. Every "
        "change in an exact figure counts; one in an estimate, marked ~, only if it is more than "
        "sampling noise. To fail a build on growth, use check.",
    .example = "heaptally diff before/ after/\n"
               "heaptally diff --at=10s --at=peak:2 run/\n"
               "heaptally diff --sort=allocations --group=stack old.json new.json",
    .options = {{"Options", option_rows, &options},
                {"Call sites", site_option_rows, &site_options}},
    .least_arguments = 1,
    .most_arguments = 2,
    .run = run_diff,
};
