#include "report/manual/manual.h"

enum { USAGE_BYTES = 256 };

GPtrArray *own_options(const struct command *command)
{
    GPtrArray *rows = g_ptr_array_new();
    for (size_t i = 0; i < MAX_OPTION_GROUPS && command->options[i].table; i++)
        for (const struct option_row *row = command->options[i].table; row->name; row++)
            g_ptr_array_add(rows, (void *)row);
    return rows;
}

char *option_usage(const struct option_row *option)
{
    char usage[USAGE_BYTES];
    struct writer out = writer_to_text(usage, sizeof usage);
    write_option_usage(&out, option);
    return g_strdup(usage);
}

char *measuring_commands(void)
{
    GString *names = g_string_new(NULL);
    FOR_EACH_COMMAND (command)
        if (command->measures)
            g_string_append_printf(names, "%s%s", names->len ? " and " : "", command->name);
    return g_string_free(names, FALSE);
}
