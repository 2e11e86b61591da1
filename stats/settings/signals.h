/* Signals by name, without libc's tables. */
#pragma once

#include "stats/text/writer.h"

/* Writes "SIGKILL", "SIGRTMIN+2" or "signal 99". */
void write_signal(struct writer *out, int64_t signal);

/* Reads a signal that can ask for a snapshot: USR2, SIGUSR2, RTMIN+2, a number, or "none" for 0.
 * Returns NULL, or why not, as the parsers of quantity.h do. */
const char *snapshot_signal_parse(const char *text, int *signal);
