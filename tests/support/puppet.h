/* Drives tests/programs/puppet.c under the shim. Its orders are parted by "; ". */
#pragma once

#include "tests/support/job.h"

/* Gives the test a /dev/shm of its own, unless an earlier call has. */
void puppet_set_apart(void);

/* Does that too. `env` is as in a job_plan. */
struct job *puppet_start(const char *const *env);

/* Returns once the orders are carried out. */
void puppet_do(struct job *puppet, const char *orders);

/* From start to finish. */
struct job *puppet_run(const char *orders, const char *const *env);

const char *pid_text(const struct job *job);
