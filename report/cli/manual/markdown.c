/* docs/options.md */
#include "report/cli/manual/manual.h"

static void write_with_escapes(struct writer *out, const char *text, const char *marks)
{
    for (; *text; text++)
        write_format(out, "%s%c", strchr(marks, *text) ? "\\" : "", *text);
}

static void write_prose(struct writer *out, const char *text)
{
    write_with_escapes(out, text, "\\|*<[`");
}

static void write_option(struct writer *out, const struct option_row *option, const char *variable)
{
    g_autofree char *usage = option_usage(option);
    g_autofree char *help = option_help(option);
    write_text(out, "| `");
    write_with_escapes(out, usage, "|");
    write_text(out, "` | ");
    if (variable)
        write_format(out, "`%s` | ", variable);
    write_prose(out, help);
    write_text(out, " |\n");
}

static void write_command(struct writer *out, const struct command *command)
{
    write_format(out, "\n## %s\n\n`heaptally %s %s`\n\n", command->name, command->name,
                 command->synopsis);
    write_prose(out, command->description);
    write_format(out, "\n\n```sh\n%s\n```\n", command->example);
    if (command->measures)
        write_text(out, "\nIt takes the [measuring options](#measuring-options).\n");
    g_autoptr(GPtrArray) options = own_options(command);
    if (options->len > 0)
        write_text(out, "\n| Option | Meaning |\n|---|---|\n");
    for (guint i = 0; i < options->len; i++)
        write_option(out, options->pdata[i], NULL);
}

void manual_write_markdown(struct writer *out)
{
    write_text(out, "<!-- Made by `make docs` from the tables of commands and options. -->\n"
                    "# Commands and options\n\n| Command | Does |\n|---|---|\n");
    FOR_EACH_COMMAND (command)
        write_format(out, "| [`%s`](#%s) | %s |\n", command->name, command->name, command->purpose);

    g_autofree char *note = measuring_note();
    write_format(out, "\n## Measuring options\n\n%s\n\n", note);
    write_text(out, "| Option | Variable | Meaning |\n|---|---|---|\n");
    for (const struct option_row *option = measuring_options; option->name; option++)
        write_option(out, option, option_variable(option).text);
    FOR_EACH_COMMAND (command)
        write_command(out, command);
}
