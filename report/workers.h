/* Threads for jobs that share nothing. They take no signals, and say nothing. */
#pragma once

#include <glib.h>

/* Returns NULL where they would not help with so many jobs, or cannot be had. */
GThreadPool *workers_new(GFunc work, void *context, size_t jobs);

/* Waits for the jobs that are left. It takes NULL. */
void workers_finish(GThreadPool *workers);
