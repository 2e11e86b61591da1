/* The time since this process started, read without a system call. */
#pragma once

#include "stats/basics.h"

/* At the start of each process, a forked child too. */
void clock_restart(void);

int64_t clock_now_ns(void);

/* Cheaper, and up to a tick of the kernel's clock behind. */
int64_t clock_recent_ns(void);

/* The time so far over the processor time in it, if the process has mostly had to wait for a
 * processor, and 1 if it has slept. This one is a system call. */
int64_t clock_slowdown(void);

/* When the process started, on CLOCK_MONOTONIC; and now, since 1970. */
int64_t clock_start_ns(void);
int64_t clock_unix_ns(void);
