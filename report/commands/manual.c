#include "report/cli/manual/manual.h"

#include "report/output.h"

#define MANUAL_FORMS(X) X(man) X(markdown) X(bash)
#define FORM_NAME(name) #name,
#define FORM_WRITER(name) manual_write_##name,

static const char *const form_names[] = {MANUAL_FORMS(FORM_NAME) NULL};
static manual_form *const form_writers[] = {MANUAL_FORMS(FORM_WRITER)};

static struct {
    int format;
    const char *output;
} options;

static const struct option_row option_rows[] = {
    {"format", 'f', OPTION_CHOICE, OPTION(format), .choices = form_names, .initial = "man",
     .help = "A manual page, the options in Markdown, or completion for bash."},
    {"output", 'o', OPTION_TEXT, OPTION(output), .value_name = "FILE",
     .help = "Write to this file, not to stdout."},
    {0},
};

static int run_manual(const struct call *call, GError **error)
{
    (void)call;
    struct output output;
    if (!output_open(&output, options.output, NULL, MODE_SHARED, error))
        return EXIT_FAILURE;
    form_writers[options.format](&output.writer);
    return output_close(&output, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command manual_command = {
    .name = "manual",
    .purpose = "Print the manual page, or completion for bash",
    .synopsis = "[OPTIONS]",
    .description = "Prints the reference of this build's commands and options. An installed "
                   "heaptally already has its manual page and completion in place.",
    .example = "heaptally manual | man -l -\n"
               "source <(heaptally manual --format=bash)",
    .options = {{"Options", option_rows, &options}},
    .run = run_manual,
};
