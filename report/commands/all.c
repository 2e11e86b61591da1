#include "report/cli/command.h"

#define COMMANDS(X) \
    X(run)          \
    X(report) X(diff) X(check) X(top) X(snapshot) X(phase) X(attach) X(detach) X(serve) X(manual)

#define DECLARE(name) extern const struct command name##_command;
COMMANDS(DECLARE)

#define ADDRESS(name) &name##_command,
const struct command *const all_commands[] = {COMMANDS(ADDRESS) NULL};
