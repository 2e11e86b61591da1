#include "tests/support/attach.h"

#include "tests/support/sites.h"
#include "tests/support/test.h"

struct job *unwatched_start(const char *preload)
{
    struct job *job = JOB_START(.argv = ARGS(PROGRAM("unwatched"), PROGRAM("unwatched_plugin.so")),
                                .env = ARGS(textf("LD_PRELOAD=%s", preload ? preload : "")));
    job_await(job, "done 0\n");
    return job;
}

void order(struct job *job, const char *word)
{
    const char *answer = textf("done %d\n", count_occurrences(job_stdout(job), "done "));
    job_send(job, textf("%s\n", word));
    job_await(job, answer);
}

void attach(pid_t pid)
{
    quiet_output(ARGS(HEAPTALLY, "attach", "--quiet", "--timeout=50s", textf("%d", pid)));
}

json_t *detach(pid_t pid)
{
    char *path =
        quiet_output(ARGS(HEAPTALLY, "detach", "--quiet", "--timeout=50s", textf("%d", pid)));
    return value_at(named_processes(g_strchomp(path)), "0");
}

const char *attach_refused(pid_t pid)
{
    return assert_status(RUN(HEAPTALLY, "attach", "--timeout=100ms", textf("%d", pid)), 1)->err;
}

int64_t status_bytes(pid_t pid, const char *name)
{
    return KIB *
           atol(captured(file_text(textf("/proc/%d/status", pid)), textf("^%s:\\s*(\\d+)", name)));
}

void await_sleep(pid_t pid)
{
    WAIT_UNTIL(strstr(file_text(textf("/proc/%d/stat", pid)), ") S "));
}
