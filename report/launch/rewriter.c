#include "report/launch/rewriter.h"

#include "report/interruptions.h"
#include "report/workers.h"
#include "stats/text/save.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

enum { MOST_FILES_IN_FULL = 100 };

struct rewriter {
    GThreadPool *workers; /* or NULL */
    sigset_t handled;
    size_t files;
};

struct job {
    char *path;
    struct process process;
};

static _Atomic bool is_stopping;
static _Atomic int writing;

/* No file is left half written. Writers take no lock, so they finish whatever this interrupts. */
static void stop_and_die(int number)
{
    is_stopping = true;
    while (writing > 0)
        poll(NULL, 0, 1);
    (void)raise(number);
}

static void rewrite(void *data, void *unused)
{
    (void)unused;
    struct job *job = data;
    g_autofree char *folder = g_path_get_dirname(job->path);
    g_autofree char *name = g_path_get_basename(job->path);
    AUTO_RELEASED struct scratch scratch = {0};
    writing++;
    if (!is_stopping)
        profile_replace_named(folder, name, &job->process, &scratch);
    writing--;
    g_free(job->path);
    g_free(job);
}

Rewriter *rewriter_new(size_t files)
{
    Rewriter *rewriter = g_new(Rewriter, 1);
    rewriter->workers = workers_new(rewrite, NULL, files);
    rewriter->files = files;
    rewriter->handled = interruptions_handle_once(stop_and_die);
    return rewriter;
}

void rewriter_add(Rewriter *rewriter, const char *path, const struct process *process)
{
    struct job *job = g_new(struct job, 1);
    *job = (struct job){g_strdup(path), *process};
    job->process.sites.is_one_of_many = rewriter->files > MOST_FILES_IN_FULL;
    if (rewriter->workers) {
        g_thread_pool_push(rewriter->workers, job, NULL);
        return;
    }
    sigset_t old = interruptions_hold();
    rewrite(job, NULL);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

void rewriter_finish(Rewriter *rewriter)
{
    workers_finish(rewriter->workers);
    for (const int *number = interruptions; *number; number++)
        if (sigismember(&rewriter->handled, *number))
            (void)signal(*number, SIG_DFL);
    g_free(rewriter);
}
