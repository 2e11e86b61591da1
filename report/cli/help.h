/* --help and --version, and their words for the manual. The print functions return the exit status.
 */
#pragma once

#include "report/cli/command.h"

int print_overview(void);
int print_command_help(const struct command *command);
int print_version(void);

/* "-o, --output=FOLDER" or "--peak=bounded|exact". Free it with g_free. */
char *option_usage(const struct option_row *option);

/* What it does, and its default. Free it with g_free. */
char *option_help(const struct option_row *option);

/* A command's own options, in the order of its help: pointers to option_rows. */
GPtrArray *own_options(const struct command *command);

/* The sentence that introduces the measuring options. Free it with g_free. */
char *measuring_note(void);
