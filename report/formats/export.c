#include "report/formats/export.h"

char *export_command(const struct process *process)
{
    GString *line = g_string_new(NULL);
    FOR_EACH (word, process->command)
        g_string_append_printf(line, "%s%s", word == process->command.rows ? "" : " ", *word);
    return g_string_free(line, FALSE);
}

struct blame *export_blame(const struct profile *profile, const struct format_options *options)
{
    struct blame *blame = blame_new(profile, options->sites);
    if (!blame->has_stacks)
        say("there are no call stacks to export: the program ran with --stacks=none");
    return blame;
}
