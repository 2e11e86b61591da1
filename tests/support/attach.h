/* Attaching to programs that a test has started. */
#pragma once

#include "tests/support/job.h"

#include <jansson.h>

/* Waits until it takes orders. `preload` may be NULL. */
struct job *unwatched_start(const char *preload);

/* Gives it one, and waits until that is done. */
void order(struct job *job, const char *word);

void attach(pid_t pid);

/* Returns the profile's process. */
json_t *detach(pid_t pid);

/* Returns what the refusal says. */
const char *attach_refused(pid_t pid);

/* A size in its status, such as "VmRSS". */
int64_t status_bytes(pid_t pid, const char *name);

/* Waits until its first thread sleeps. */
void await_sleep(pid_t pid);
