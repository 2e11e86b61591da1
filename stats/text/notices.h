/* The lines of a summary that appear only when there is something to tell. */
#pragma once

#include "stats/text/sheet.h"

/* Why the summary is being written: a limit was met, or a snapshot closed an epoch. */
void write_occasion(struct sheet *sheet, const struct process *process);

/* What was tagged, lost, or resident beyond the heap. */
void write_notices(struct sheet *sheet, const struct process *process);
