/* Drives tests/programs/puppet.c under the shim. Its orders are parted by "; ". */
#pragma once

#include "tests/support/job.h"

/* `env` is as in a job_plan. The first call gives the test a /dev/shm of its own. */
struct job *puppet_start(const char *const *env);

/* Returns once the orders are carried out. */
void puppet_do(struct job *puppet, const char *orders);

/* From start to finish. */
struct job *puppet_run(const char *orders, const char *const *env);

const char *pid_text(const struct job *job);
