#include "report/cli/command.h"

#define COMMANDS(X) X(run) X(report) X(diff) X(check) X(top) X(snapshot) X(phase) X(serve) X(manual)

#define DECLARE(name) extern const struct command name##_command __attribute__((weak));
COMMANDS(DECLARE)

const struct command *const *all_commands(void)
{
#define ADDRESS(name) &name##_command,
    static const struct command *const listed[] = {COMMANDS(ADDRESS)};
    static const struct command *present[COUNT_OF(listed) + 1];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(listed); i++)
        if (listed[i])
            present[count++] = listed[i];
    return present;
}
