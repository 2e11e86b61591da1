/* Programs in namespaces of their own, made with unshare and no privilege. */
#pragma once

#include "tests/support/job.h"

#define NEW_PIDS "--pid --fork --mount-proc"

/* Runs a shell command as root of a new user and mount namespace. `options` are unshare's. In the
 * command, $SHIM and $PUPPET are set. The first call gives the test a /dev/shm of its own. */
struct job *container_start(const char *options, const char *command);

/* Starts the puppet there under the shim, after the shell command `setup`, and has it hold 5,000
 * bytes. */
struct job *container_puppet(const char *options, const char *setup);

/* The test's pid for the last of a line of only children. */
pid_t innermost_child(const struct job *job);

/* Sends that one SIGKILL, and finishes the job. */
struct job *container_kill(struct job *job);
