#include "report/cli/help.h"

#include "report/output.h"
#include "stats/text/paragraph.h"

enum { HELP_INDENT = 6 };

static int finish(struct output *output)
{
    g_autoptr(GError) error = NULL;
    return output_close(output, &error) ? EXIT_SUCCESS
                                        : complain(EXIT_FAILURE, "%s", error->message);
}

char *option_usage(const struct option_row *option)
{
    g_autofree char *value = option->kind == OPTION_CHOICE
                                 ? g_strjoinv("|", (char **)option->choices)
                                 : g_strdup(option->value_name);
    GString *usage = g_string_new(NULL);
    if (option->letter)
        g_string_printf(usage, "-%c, ", option->letter);
    g_string_append_printf(usage, "--%s", option->name);
    if (value)
        g_string_append_printf(usage, "=%s", value);
    return g_string_free(usage, FALSE);
}

char *option_help(const struct option_row *option)
{
    return option->initial ? g_strdup_printf("%s Default: %s.", option->help, option->initial)
                           : g_strdup(option->help);
}

static void write_options(struct writer *out, const char *title, const struct option_row *table)
{
    write_format(out, "\n%s:\n", title);
    for (const struct option_row *option = table; option->name; option++) {
        g_autofree char *usage = option_usage(option);
        g_autofree char *help = option_help(option);
        write_format(out, "  %s\n", usage);
        write_paragraph(out, "", HELP_INDENT, help);
    }
}

int print_command_help(const struct command *command)
{
    struct output output;
    struct writer *out = output_to_stdout(&output);
    write_format(out, "Usage: heaptally %s %s\n", command->name, command->synopsis);
    g_auto(GStrv) paragraphs = g_strsplit(command->description, "\n\n", 0);
    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        write_text(out, "\n");
        write_paragraph(out, "", 0, *paragraph);
    }
    for (size_t i = 0; i < MAX_OPTION_GROUPS && command->options[i].table; i++)
        write_options(out, command->options[i].title, command->options[i].table);
    if (command->measures)
        write_options(out, "Measuring (--some-name=V is also HEAPTALLY_SOME_NAME=V)",
                      measuring_options);
    g_auto(GStrv) examples = g_strsplit(command->example, "\n", 0);
    write_text(out, g_strv_length(examples) > 1 ? "\nExamples:\n" : "\nExample:\n");
    for (char **example = examples; *example; example++)
        write_format(out, "  %s\n", *example);
    return finish(&output);
}

int print_overview(void)
{
    struct output output;
    struct writer *out = output_to_stdout(&output);
    write_text(out, "Usage: heaptally COMMAND [OPTIONS] [ARGUMENTS]\n\n"
                    "Exact heap statistics for any Linux program.\n\nCommands:\n");
    FOR_EACH_COMMAND (command)
        write_format(out, "  %-10s%s\n", command->name, command->purpose);
    write_text(out, "\nExample:\n  heaptally run -- git status\n\n"
                    "'heaptally COMMAND --help' explains a command, and 'heaptally --version' "
                    "gives\nthe version.\n");
    return finish(&output);
}

int print_version(void)
{
    struct output output;
    write_text(output_to_stdout(&output), "heaptally " HEAPTALLY_VERSION "\n");
    return finish(&output);
}

GPtrArray *own_options(const struct command *command)
{
    GPtrArray *rows = g_ptr_array_new();
    for (size_t i = 0; i < MAX_OPTION_GROUPS && command->options[i].table; i++)
        for (const struct option_row *row = command->options[i].table; row->name; row++)
            g_ptr_array_add(rows, (void *)row);
    return rows;
}

char *measuring_note(void)
{
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH_COMMAND (command)
        if (command->measures)
            g_string_append_printf(names, "%s%s", names->len ? " and " : "", command->name);
    return g_strdup_printf("Each is an option of %s, and a variable for the bare preload.",
                           names->str);
}
