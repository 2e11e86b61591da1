/* A subcommand is data: report/commands/NAME.c defines `const struct command NAME_command`. Its
 * parsing, help, manual page and completion follow from that.
 */
#pragma once

#include "report/errors.h"
#include "stats/host/scratch.h"
#include "stats/settings/settings.h"

#include <limits.h>

enum { MAX_OPTION_GROUPS = 4, ANY_NUMBER = INT_MAX };

/* A table of options, and the static struct that it fills before the command runs. */
struct option_group {
    const char *title; /* in the help: "Options" */
    const struct option_row *table;
    void *target;
};

/* In a row, names a member of the command's static struct `options`. */
#define OPTION(member) .field = offsetof(__typeof__(options), member)

struct call {
    char **arguments; /* what is not an option; ends with NULL */
    int count;
    /* For a command that measures. Each measuring option that was given is also in the command's
     * environment, as HEAPTALLY_NAME, for the programs that it starts. */
    struct settings settings;
    struct scratch *scratch; /* released when the command is over */
};

struct command {
    const char *name;
    const char *purpose;     /* one line, for the list of commands */
    const char *synopsis;    /* what follows the name: "[OPTIONS] OLD NEW" */
    const char *description; /* the help wraps it; "\n\n" parts paragraphs */
    const char *example;     /* command lines, parted by "\n" */
    struct option_group options[MAX_OPTION_GROUPS];
    bool measures; /* it takes the measuring options, and starts the COMMAND that follows them */
    int least_arguments;
    int most_arguments;
    /* Returns the exit status. Its caller says the error, if one is set. */
    int (*run)(const struct call *call, GError **error);
};

/* In the order of the help. Ends with NULL. */
extern const struct command *const all_commands[];

#define FOR_EACH_COMMAND(command) \
    for (const struct command *const *next_ = all_commands, *command; (command = *next_); next_++)
