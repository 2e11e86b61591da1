#include "report/diff/diff.h"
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
} options = {.format = FORMAT_NOT_CHOSEN};

static struct site_options site_options;

static const struct option_row option_rows[] = {
    {"format", 'f', OPTION_CHOICE, OPTION(format), .choices = format_names,
     .help = "The form of the result. Default: text."},
    {"output", 'o', OPTION_TEXT, OPTION(output), .value_name = "FILE",
     .help =
         "Write to this file, not to stdout. The suffix .html or .json also chooses that format."},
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

static int run_diff(const struct call *call, GError **error)
{
    if (!format_follow_suffix(&options.format, format_names, options.output, error))
        return EXIT_USAGE;
    bool is_whole = true;
    g_auto(GStrv) files = profile_files(call->arguments, error);
    struct profile old = {0};
    struct profile new = {0};
    if (!files || !load_side(call->arguments[0], call->scratch, &old, &is_whole, error) ||
        !load_side(call->arguments[1], call->scratch, &new, &is_whole, error))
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
    .purpose = "Show what grew and shrank between two runs or snapshots",
    .synopsis = "[OPTIONS] OLD NEW",
    .description =
        "Compares totals, phases, arenas and call sites, largest change first. OLD and NEW are "
        "each a profile or a run's folder.\n\n"
        "Call sites match by function name, so the program may have been rebuilt or moved. Every "
        "change in an exact figure counts; one in an estimate, marked ~, only if it is more than "
        "sampling noise. To fail a build on growth, use check.",
    .example = "heaptally diff before/ after/\n"
               "heaptally diff --sort=allocations --group=stack old.json new.json",
    .options = {{"Options", option_rows, &options},
                {"Call sites", site_option_rows, &site_options}},
    .least_arguments = 2,
    .most_arguments = 2,
    .run = run_diff,
};
