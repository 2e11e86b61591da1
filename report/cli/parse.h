#pragma once

#include "report/cli/command.h"

/* Parses the words from the command's name on, and runs it. Returns the exit status. */
int command_main(const struct command *command, int count, char **words);
