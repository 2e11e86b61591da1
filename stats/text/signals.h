/* Signals by name, without libc's tables. */
#pragma once

#include "stats/text/writer.h"

/* glibc keeps the two below the first for its threads. */
enum { FIRST_REALTIME_SIGNAL = 34, LAST_SIGNAL = 64 };

/* Writes "SIGKILL", "SIGRTMIN+2" or, for a number that is no signal, "signal 99". */
void write_signal(struct writer *out, int64_t signal);

bool is_signal(int64_t number);
