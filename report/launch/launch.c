#include "report/launch/launch.h"

#include "report/printable.h"

#include <sys/wait.h>

void launch_clear(struct launch *launch)
{
    g_free(launch->program_path);
    g_free(launch->folder);
    g_free(launch->command_file);
    g_free(launch->absolute_folder);
    g_free(launch->staging_folder);
    g_clear_pointer(&launch->unmeasured, g_ptr_array_unref);
    g_clear_pointer(&launch->running, g_array_unref);
    lookout_free(launch->lookout);
    scratch_release(&launch->scratch);
    *launch = (struct launch){0};
}

char *launch_ending(const struct launch *launch)
{
    struct process process = {0};
    process_set_ending(&process, launch->wait_status);
    return phrase_of(write_ending, &process);
}

void process_set_ending(struct process *process, int wait_status)
{
    bool killed = WIFSIGNALED(wait_status);
    process->state = killed ? PROCESS_KILLED : PROCESS_EXITED;
    process->exit_status = killed ? STATUS_UNKNOWN : WEXITSTATUS(wait_status);
    process->signal = killed ? WTERMSIG(wait_status) : 0;
}
