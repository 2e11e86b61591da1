#include "report/cli/manual/manual.h"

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
