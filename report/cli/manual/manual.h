/* The reference, made from the tables of commands and options. Each form is a file here. */
#pragma once

#include "report/cli/help.h"

typedef void manual_form(struct writer *out);

manual_form manual_write_man;
manual_form manual_write_markdown;
manual_form manual_write_bash;

struct variable_row {
    const char *name;
    const char *help;
};

/* The variables that stand for no option. Ends with a row that has no name. */
extern const struct variable_row other_variables[];
