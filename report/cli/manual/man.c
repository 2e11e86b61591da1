/* heaptally(1), in roff. */
#include "report/cli/manual/manual.h"

/* Writes text as lines that roff prints as they are, so that an option can be pasted. */
static void write_lines(struct writer *out, const char *text)
{
    g_autoptr(GString) roff = g_string_new(text);
    static const char *const escapes[][2] = {
        {"\\", "\\e"},  {"-", "\\-"},      {"'", "\\(aq"},      {"`", "\\(ga"},
        {"~", "\\(ti"}, {"\n.", "\n\\&."}, {"\n\n", "\n.PP\n"},
    };
    for (size_t i = 0; i < COUNT_OF(escapes); i++)
        g_string_replace(roff, escapes[i][0], escapes[i][1], 0);
    write_format(out, "%s%s\n", *text == '.' ? "\\&" : "", roff->str);
}

static void write_bold(struct writer *out, const char *text)
{
    write_text(out, ".B\n");
    write_lines(out, text);
}

static void write_item(struct writer *out, const char *name, const char *text)
{
    write_text(out, ".TP\n");
    write_bold(out, name);
    write_lines(out, text);
}

static void write_option(struct writer *out, const struct option_row *option, const char *variable)
{
    g_autofree char *usage = option_usage(option);
    g_autofree char *name = g_strjoin(", ", usage, variable, NULL);
    g_autofree char *help = option_help(option);
    write_item(out, name, help);
}

static void write_command(struct writer *out, const struct command *command)
{
    g_autofree char *usage = g_strjoin(" ", "heaptally", command->name, command->synopsis, NULL);
    write_text(out, ".SS\n");
    write_lines(out, usage);
    write_lines(out, command->description);
    if (command->measures)
        write_text(out, ".PP\nIt takes the MEASURING OPTIONS below.\n");
    g_autoptr(GPtrArray) options = own_options(command);
    for (guint i = 0; i < options->len; i++)
        write_option(out, options->pdata[i], NULL);
    write_text(out, ".PP\nFor example:\n.RS\n.EX\n");
    write_lines(out, command->example);
    write_text(out, ".EE\n.RE\n.nh\n");
}

static void write_measuring_options(struct writer *out)
{
    g_autofree char *note = measuring_note();
    write_format(out, ".SH MEASURING OPTIONS\n%s\n", note);
    for (const struct option_row *option = measuring_options; option->name; option++)
        write_option(out, option, option_variable(option).text);
}

static void write_surroundings(struct writer *out)
{
    write_text(out, ".SH ENVIRONMENT\n");
    for (const struct variable_row *variable = other_variables; variable->name; variable++)
        write_item(out, variable->name, variable->help);
    write_text(out, ".SH FILES\n");
    write_item(out, "heaptally.PROGRAM.PID/NAME.PID.json",
               "A final profile. It holds the command line, so only its owner can read it.");
    write_item(out, "/dev/shm/heaptally-UID/",
               "The records of running processes, and those that killed processes left.");
    write_text(out, ".SH SEE ALSO\n.BR ld.so (8),\n.BR malloc (3)\n");
}

void manual_write_man(struct writer *out)
{
    write_text(out, ".TH HEAPTALLY 1 \"\" \"heaptally " HEAPTALLY_VERSION "\"\n.nh\n.ad l\n"
                    ".SH NAME\nheaptally \\- exact heap statistics for any Linux program\n"
                    ".SH SYNOPSIS\n.nf\n");
    write_lines(out, "heaptally COMMAND [OPTIONS] [ARGUMENTS]\nheaptally COMMAND --help\n"
                     "heaptally --version\nLD_PRELOAD=libheaptally.so PROGRAM");
    write_text(out, ".fi\n.SH DESCRIPTION\n");
    write_lines(out, "heaptally counts every heap call of an unmodified, dynamically linked "
                     "program. It says how much heap the program holds, what holds it, and whether "
                     "that got worse. The figures can be read while the program runs, and after it "
                     "is killed.");
    FOR_EACH_COMMAND (command)
        write_item(out, command->name, command->purpose);
    write_text(out, ".SH COMMANDS\n");
    FOR_EACH_COMMAND (command)
        write_command(out, command);
    write_measuring_options(out);
    write_surroundings(out);
}
