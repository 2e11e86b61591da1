#include "tests/support/test.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNAL_STATUS_BASE = 128 };

static char **environment_for(const struct job_plan *plan)
{
    char **env = plan->clean_env ? g_new0(char *, 1) : g_get_environ();
    if (plan->preload) {
        env = g_environ_setenv(env, "LD_PRELOAD", SHIM, true);
        env = g_environ_setenv(env, "HEAPTALLY_OUTPUT",
                               keep(g_canonicalize_filename(PROFILES, NULL)), true);
    }
    for (const char *const *setting = plan->env; setting && *setting; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
        env = parts[1] ? g_environ_setenv(env, parts[0], parts[1], true)
                       : g_environ_unsetenv(env, parts[0]);
    }
    return env;
}

/* Files, not pipes: they never fill, and a daemon that keeps one open holds nobody up. */
static int open_capture(void)
{
    int file = memfd_create("capture", MFD_CLOEXEC);
    ck_assert_int_eq(fcntl(file, F_SETFL, O_APPEND), 0);
    return file;
}

static char *read_capture(int file, size_t *bytes)
{
    struct stat status;
    ck_assert_int_eq(fstat(file, &status), 0);
    char *text = g_malloc0((size_t)status.st_size + 1);
    ck_assert_int_eq(pread(file, text, (size_t)status.st_size, 0), status.st_size);
    if (bytes)
        *bytes = (size_t)status.st_size;
    return keep(text);
}

/* Returns the job's end of its stdin. */
static int open_input(struct job *job, const char *input)
{
    if (input) {
        int file = memfd_create("input", MFD_CLOEXEC);
        ck_assert_int_eq(pwrite(file, input, strlen(input), 0), (ssize_t)strlen(input));
        job->in_file = -1;
        return file;
    }
    int ends[2];
    ck_assert(g_unix_open_pipe(ends, FD_CLOEXEC, NULL));
    job->in_file = ends[1];
    return ends[0];
}

/* A shell starts its background commands, which suites may be, with some signals ignored. */
static void reset_signals(void *unused)
{
    (void)unused;
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
}

struct job *job_start(const struct job_plan *plan)
{
    struct job *job = keep(g_new0(struct job, 1));
    job->name = keep(g_strjoinv(" ", (char **)plan->argv));
    job->timeout_seconds = plan->timeout_seconds ? plan->timeout_seconds : WAIT_SECONDS;
    job->out_file = open_capture();
    job->err_file = open_capture();
    int input = open_input(job, plan->input);

    g_auto(GStrv) env = environment_for(plan);
    GError *error = NULL;
    bool started = g_spawn_async_with_fds(
        plan->folder, (char **)plan->argv, env, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
        reset_signals, NULL, &job->pid, input, job->out_file, job->err_file, &error);
    ck_assert_msg(started, "%s", error->message);
    close(input);
    return job;
}

struct job *job_finish(struct job *job)
{
    if (job->in_file >= 0)
        close(job->in_file);

    int status = 0;
    struct rusage usage;
    gint64 deadline = deadline_after(job->timeout_seconds);
    while (wait4(job->pid, &status, WNOHANG, &usage) != job->pid) {
        if (g_get_monotonic_time() > deadline)
            ck_abort_msg("%s did not end in %d s:\n%s", job->name, job->timeout_seconds,
                         job_stderr(job));
        g_usleep(WAIT_STEP_MICROSECONDS);
    }

    job->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    job->status = job->signal ? SIGNAL_STATUS_BASE + job->signal : WEXITSTATUS(status);
    job->max_rss_bytes = usage.ru_maxrss * KIB;
    job->out = read_capture(job->out_file, &job->out_bytes);
    job->err = read_capture(job->err_file, NULL);
    close(job->out_file);
    close(job->err_file);
    return job;
}

struct job *job_stop(struct job *job, int signal)
{
    ck_assert_int_eq(kill(job->pid, signal), 0);
    return job_finish(job);
}

char *quiet_output(const char *const *argv)
{
    struct job *job = assert_status(JOB_RUN(.argv = argv), 0);
    ck_assert_str_eq(job->err, "");
    return job->out;
}

void job_send(struct job *job, const char *text)
{
    ck_assert_int_eq(write(job->in_file, text, strlen(text)), (ssize_t)strlen(text));
}

char *job_stdout(const struct job *job)
{
    return job->out ? job->out : read_capture(job->out_file, NULL);
}

char *job_stderr(const struct job *job)
{
    return job->err ? job->err : read_capture(job->err_file, NULL);
}

void job_await(const struct job *job, const char *text)
{
    gint64 deadline = deadline_after(WAIT_SECONDS);
    while (!strstr(job_stdout(job), text) && !strstr(job_stderr(job), text)) {
        if (g_get_monotonic_time() > deadline)
            ck_abort_msg("%s never wrote \"%s\":\n%s%s", job->name, text, job_stdout(job),
                         job_stderr(job));
        g_usleep(WAIT_STEP_MICROSECONDS);
    }
}

bool pid_has_ended(pid_t pid)
{
    g_autofree char *status = NULL;
    return !g_file_get_contents(textf("/proc/%d/status", pid), &status, NULL, NULL) ||
           strstr(status, "\nState:\tZ");
}

GArray *children_of(pid_t pid)
{
    GArray *children = g_array_new(false, false, sizeof(pid_t));
    char *rest = file_text(textf("/proc/%d/task/%d/children", pid, pid));
    for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
        g_array_append_val(children, child);
    return children;
}

struct job *job_assert_status(struct job *job, int status, const char *file, int line)
{
    ck_assert_msg(job->status == status, "%s:%d: %s ended with %d, not %d:\n%.4000s%.4000s", file,
                  line, job->name, job->status, status, job->out, job->err);
    return job;
}
