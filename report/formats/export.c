#include "report/formats/export.h"

char *export_text(const char *text, const char *reserved)
{
    size_t capacity = strlen(text) * strlen("\\xNN") + 1;
    g_autofree char *escaped = g_malloc(capacity);
    struct writer out = writer_to_text(escaped, capacity);
    write_escaped(&out, text);

    GString *result = g_string_sized_new(out.used);
    for (const char *at = escaped; *at; at++) {
        if (strchr(reserved, *at))
            g_string_append_printf(result, "\\x%02x", (unsigned char)*at);
        else
            g_string_append_c(result, *at);
    }
    return g_string_free(result, FALSE);
}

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
