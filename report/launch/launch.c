#include "report/launch/launch.h"

#include "stats/text/phrases.h"

#include <sys/wait.h>

void launch_clear(struct launch *launch)
{
    g_free(launch->program_path);
    g_free(launch->folder);
    g_free(launch->command_file);
    g_free(launch->absolute_folder);
    g_ptr_array_unref(launch->unmeasured);
    g_array_unref(launch->running);
    scratch_release(&launch->scratch);
}

char *launch_ending(const struct launch *launch)
{
    char words[KIB];
    struct writer out = writer_to_text(words, sizeof words);
    struct process process = {0};
    process_set_ending(&process, launch->wait_status);
    write_ending(&out, &process);
    return g_strdup(words);
}

void process_set_ending(struct process *process, int wait_status)
{
    bool killed = WIFSIGNALED(wait_status);
    process->state = killed ? PROCESS_KILLED : PROCESS_EXITED;
    process->exit_status = killed ? STATUS_UNKNOWN : WEXITSTATUS(wait_status);
    process->signal = killed ? WTERMSIG(wait_status) : 0;
}
