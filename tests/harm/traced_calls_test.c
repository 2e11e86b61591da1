/* The manual's list of system calls, against what strace sees the shim add. */
#include "tests/support/trial.h"

static const struct {
    const char *launcher;
    const char *program;
    const char *story;
    const char *last_row; /* of the manual's table, of those that apply */
    const char *expected; /* so that the trace is known to show the shim */
} runs[] = {
    {"env", HARM("mixed"), "rehearsal", "| Only where", "renameat2"},
    {"env", HARM("memory"), "heap_freed_by_other_threads_goes_back", "| Only where", "clone"},
    {"env", HARM("limits"), "threads_work_in_locked_memory", "| Only where", "mlock"},
    {"env", HARM("signals"), "handler_forks", "| Only where", "tgkill"},
    {HARM("service_manager"), HARM("filters"), "inherited_filter_is_obeyed", "| The record",
     "ftruncate"},
};

static char *traced_calls(size_t run, const char *preload, const char *mode)
{
    struct job *job =
        JOB_RUN(.argv = ARGS("strace", "--follow-forks", "--output=trace", runs[run].launcher,
                             preload, runs[run].program, runs[run].story),
                .env = ARGS(mode, "HEAPTALLY_OUTPUT=" PROFILES), .input = "");
    assert_status(job, 0);
    return RUN_SHELL("echo; sed -nE 's/^[0-9]+ +([a-z0-9_]+)\\(.*/\\1/p' trace | sort -u")->out;
}

TEST_TIMES(shim_adds_only_calls_that_the_manual_lists, COUNT_OF(runs) * TRIAL_MODES)
{
    size_t run = (size_t)_i / TRIAL_MODES;
    const char *mode = trial_modes[(size_t)_i % TRIAL_MODES];
    char *table = strstr(file_text(SOURCE("docs/safety.md")), "| For | Calls |");
    *strchr(strstr(table, runs[run].last_row), '\n') = '\0';
    const char *own = traced_calls(run, "LD_PRELOAD=", mode);
    char *all = traced_calls(run, "LD_PRELOAD=" SHIM, mode);
    assert_contains(all, textf("\n%s\n", runs[run].expected));
    for (const char *call; (call = strsep(&all, "\n"));) {
        ck_assert_msg(!*call || strstr(own, textf("\n%s\n", call)) ||
                          strstr(table, textf("`%s`", call)),
                      "%s (%s) makes %s, which docs/safety.md does not list there", runs[run].story,
                      mode, call);
    }
}
