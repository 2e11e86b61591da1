/* Runs other programs, to their end or in the background.
 *
 *     struct job *sort = RUN("sort", "words.txt");
 *     struct job *jq = JOB_RUN(.argv = ARGS("jq", "."), .input = "[]", .preload = true,
 *                              .env = ARGS("HEAPTALLY_STACKS=all"));
 *     assert_status(jq, 0);
 *     json_t *process = final_process(PROFILES);
 */
#pragma once

#include <check.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define ARGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Where preloaded jobs write, unless their `env` sets HEAPTALLY_OUTPUT or unsets it. */
#define PROFILES "profiles"

struct job_plan {
    const char *const *argv; /* argv[0] is looked up in PATH */
    const char *const *env;  /* "NAME=VALUE" sets, "NAME" unsets */
    bool clean_env;          /* start from no variables, not from the test's */
    bool preload;            /* under the shim */
    const char *input;       /* all of stdin; NULL gives a pipe for job_send */
    const char *folder;      /* to start in */
    int timeout_seconds;     /* for job_finish; 0 is WAIT_SECONDS */
};

struct job {
    const char *name; /* its command line */
    pid_t pid;

    /* Set by job_finish. */
    int status; /* as a shell gives it: 128 + the signal that killed it */
    int signal; /* or 0 */
    char *out;
    size_t out_bytes;
    char *err;
    int64_t max_rss_bytes;

    int timeout_seconds;
    int in_file;
    int out_file;
    int err_file;
};

#define JOB_START(...) job_start(&(struct job_plan){__VA_ARGS__})
#define JOB_RUN(...) job_finish(JOB_START(__VA_ARGS__))
#define RUN(...) JOB_RUN(.argv = ARGS(__VA_ARGS__))
#define RUN_PRELOADED(...) JOB_RUN(.argv = ARGS(__VA_ARGS__), .preload = true)
#define RUN_SHELL(script) RUN("sh", "-c", script)

struct job *job_start(const struct job_plan *plan);

/* Closes its stdin and waits for it to end, but not for its descendants. Returns `job`. */
struct job *job_finish(struct job *job);

/* Sends a signal, then finishes. */
struct job *job_stop(struct job *job, int signal);

/* Runs a command that must succeed with nothing on stderr, and returns its stdout. */
char *quiet_output(const char *const *argv);

void job_send(struct job *job, const char *text);

/* What it has written so far. */
char *job_stdout(const struct job *job);
char *job_stderr(const struct job *job);

/* Waits until its stdout or stderr contains `text`. */
void job_await(const struct job *job, const char *text);

/* For any process. A zombie has ended. */
bool pid_has_ended(pid_t pid);

/* The pids of the children of a process's main thread. The caller frees the array. */
GArray *children_of(pid_t pid);

/* Checks a finished job's status, and returns the job. */
#define assert_status(job, status) job_assert_status(job, status, __FILE__, __LINE__)
struct job *job_assert_status(struct job *job, int status, const char *file, int line);
