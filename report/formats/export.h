/* What the formats for other tools have in common. */
#pragma once

#include "report/analysis/blame.h"
#include "report/formats/format.h"

/* The words of the command with spaces between them, not escaped. Free it with g_free. */
char *export_command(const struct process *process);

/* blame_new, for a format that is nothing but stacks: it warns if none were taken. */
struct blame *export_blame(const struct profile *profile, const struct format_options *options);
