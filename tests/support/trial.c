#include "tests/support/trial.h"

#include "tests/harm/kept.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 30, THREAD_BYTES = 320 };

const char *const trial_modes[TRIAL_MODES] = {
    "HEAPTALLY_ALLOCATOR",
    "HEAPTALLY_ALLOCATOR=jemalloc",
    "HEAPTALLY_ALLOCATOR=native",
    "HEAPTALLY_STACKS=all",
};

/* With no mode there is no preload. */
static struct job *run_story(const struct trial *trial, const char *mode)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)(trial->launcher ? trial->launcher : ARGS("env")));
    g_strv_builder_add_many(words, mode ? "LD_PRELOAD=" SHIM : "LD_PRELOAD=", trial->program,
                            trial->story, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    const char *output = textf("HEAPTALLY_OUTPUT=%s/" PROFILES, (char *)keep(g_get_current_dir()));
    struct job *job = JOB_START(.argv = (const char *const *)argv,
                                .env = ARGS(output, mode ? mode : trial_modes[0], trial->setting),
                                .timeout_seconds = PATIENCE_SECONDS);
    job->name = textf("%s (%s)", trial->story,
                      !mode                    ? "no preload"
                      : mode == trial_modes[0] ? "default"
                                               : mode);
    if (trial->meanwhile)
        trial->meanwhile(job, mode != NULL);
    return job_finish(job);
}

static int64_t number_in(const char *text, const char *pattern)
{
    return g_ascii_strtoll(captured(text, pattern), NULL, 10);
}

/* This and the next return a complaint, or NULL. */
static const char *judge_behaviour(const struct trial *trial, const struct job *job,
                                   const struct job *reference)
{
    if (job->status != 0)
        return textf("ended with %d: %.300s%.*s", job->status, job->out,
                     (int)strcspn(job->err, "\n"), job->err);
    if (!trial->allowance)
        return strcmp(job->out, reference->out) == 0
                   ? NULL
                   : textf("printed\n%.1000sand not\n%.1000s", job->out, reference->out);
    int64_t figure = number_in(job->out, "^(-?[0-9]+)$");
    int64_t own = number_in(reference->out, "^(-?[0-9]+)$");
    printf("%s: %" PRId64 ", against %" PRId64 "\n", job->name, figure, own);
    fflush(stdout);
    return figure <= own + trial->allowance
               ? NULL
               : textf("%" PRId64 " is over %" PRId64 " + %" PRId64, figure, own, trial->allowance);
}

static const char *judge_totals(const struct trial *trial, const struct job *job, json_t *totals)
{
    int64_t made = number_in(job->err, "^made ([0-9]+) allocations$");
    int64_t counted = int_at(totals, "allocations");
    if (counted < made)
        return textf("counted %" PRId64 " of %" PRId64 " allocations", counted, made);
    int64_t excess = int_at(totals, "live_bytes") - KEPT_BYTES;
    int64_t most = (int64_t)trial->threads * THREAD_BYTES + trial->slop_bytes;
    if (excess < -trial->slop_bytes || excess > most)
        return textf("live bytes are off by %" PRId64, excess);
    return NULL;
}

static json_t *figures_of(const struct trial *trial, const struct job *job)
{
    json_t *processes = final_processes(PROFILES);
    bool saved = false;
    for (size_t i = 0; i < json_array_size(processes); i++)
        saved |= int_at(json_array_get(processes, i), "pid") == job->pid;
    return saved || !trial->confined ? process_with_pid(processes, job->pid)
                                     : recovered_process(job->pid);
}

static const char *judge_counting(const struct trial *trial, const struct job *job)
{
    if (trial->fileless)
        return judge_totals(trial, job, parse_json(captured(job->err, "^totals (.*)$")));
    json_t *process = figures_of(trial, job);
    const char *complaint = judge_totals(trial, job, value_at(process, "totals"));
    if (complaint)
        return complaint;
    /* A call that never ends is counted in part. */
    if (!trial->slop_bytes)
        assert_tables_add_up(process);
    if (trial->check)
        trial->check(job, process);
    return NULL;
}

void assert_unharmed(const struct trial *trial)
{
    sandbox_private_shared_memory("size=512m");
    struct job *reference = assert_status(run_story(trial, NULL), 0);
    const char *complaints = "";
    for (size_t i = 0; i < TRIAL_MODES; i++) {
        if (trial->needs_glibc && strstr(trial_modes[i], "=jemalloc"))
            continue;
        struct job *job = run_story(trial, trial_modes[i]);
        const char *complaint = judge_behaviour(trial, job, reference);
        if (!complaint)
            complaint = judge_counting(trial, job);
        if (complaint)
            complaints = textf("%s\n  %s: %s", complaints, job->name, complaint);
        assert_status(RUN("rm", "-rf", PROFILES), 0);
    }
    ck_assert_msg(!*complaints, "%s", complaints);
}

static void end_the_wait(int number)
{
    (void)number;
}

pid_t await_traced(int *status)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = end_the_wait}, NULL);
    alarm(PATIENCE_SECONDS);
    pid_t thread = waitpid(-1, status, __WALL);
    alarm(0);
    ck_assert_msg(thread > 0, "the traced program hangs");
    return thread;
}
