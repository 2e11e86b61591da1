/* docs/options.md */
#include "report/cli/manual/manual.h"

static void write_with_escapes(struct writer *out, const char *text, const char *marks)
{
    for (; *text; text++)
        write_format(out, "%s%c", strchr(marks, *text) ? "\\" : "", *text);
}

static void write_row(struct writer *out, const char *name, const char *variable, const char *text)
{
    write_text(out, "| `");
    write_with_escapes(out, name, "|");
    write_text(out, "` | ");
    if (variable)
        write_format(out, "`%s` | ", variable);
    write_with_escapes(out, text, "\\|*<[`");
    write_text(out, " |\n");
}

static void write_option(struct writer *out, const struct option_row *option, const char *variable)
{
    g_autofree char *usage = option_usage(option);
    g_autofree char *help = option_help(option);
    write_row(out, usage, variable, help);
}

static bool was_explained(const GPtrArray *explained, const struct option_row *option)
{
    for (guint i = 0; i < explained->len; i++) {
        const struct option_row *earlier = explained->pdata[i];
        if (strcmp(earlier->name, option->name) == 0 && strcmp(earlier->help, option->help) == 0)
            return true;
    }
    return false;
}

/* An option that an earlier command had is only named. The others join `explained`. */
static void write_command(struct writer *out, const struct command *command, GPtrArray *explained)
{
    write_format(out, "\n## %s\n\n`heaptally %s %s`\n\n%s.", command->name, command->name,
                 command->synopsis, command->purpose);
    if (command->measures)
        write_text(out, " It has the [measuring options](#measuring-options).");
    guint first_new = explained->len;
    guint repeated = 0;
    g_autoptr(GPtrArray) options = own_options(command);
    for (guint i = 0; i < options->len; i++) {
        const struct option_row *option = options->pdata[i];
        if (was_explained(explained, option))
            write_format(out, "%s`--%s`", repeated++ ? ", " : " As above, it takes ", option->name);
        else
            g_ptr_array_add(explained, options->pdata[i]);
    }
    write_text(out, repeated ? ".\n" : "\n");
    if (first_new < explained->len)
        write_text(out, "\n| Option | Meaning |\n|---|---|\n");
    for (guint i = first_new; i < explained->len; i++)
        write_option(out, explained->pdata[i], NULL);
}

void manual_write_markdown(struct writer *out)
{
    g_autofree char *note = measuring_note();
    write_format(out,
                 "<!-- Made by `make docs`. -->\n# Commands and options\n\n"
                 "`heaptally COMMAND --help` and `man heaptally` add descriptions and examples.\n\n"
                 "## Measuring options\n\n%s\n\n",
                 note);
    write_text(out, "| Option | Variable | Meaning |\n|---|---|---|\n");
    for (const struct option_row *option = measuring_options; option->name; option++)
        write_option(out, option, option_variable(option).text);
    g_autoptr(GPtrArray) explained = g_ptr_array_new();
    FOR_EACH_COMMAND (command)
        write_command(out, command, explained);
    write_text(out, "\n## Environment\n\n| Variable | Meaning |\n|---|---|\n");
    for (const struct variable_row *variable = other_variables; variable->name; variable++)
        write_row(out, variable->name, NULL, variable->help);
}
