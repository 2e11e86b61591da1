#include "tests/support/container.h"

#include "tests/support/puppet.h"
#include "tests/support/test.h"

#include <signal.h>

struct job *container_start(const char *options, const char *command)
{
    puppet_set_apart();
    const char *script = textf("exec unshare --map-root-user --mount %s sh -c \"$0\"", options);
    return JOB_START(.argv = ARGS("sh", "-c", script, command),
                     .env = ARGS("SHIM=" SHIM, "PUPPET=" PROGRAM("puppet")));
}

struct job *container_puppet(const char *options, const char *setup)
{
    struct job *job = container_start(
        options,
        textf("export HEAPTALLY_OUTPUT=" PROFILES "; %s && LD_PRELOAD=$SHIM exec $PUPPET", setup));
    puppet_do(job, "hold 5000");
    return job;
}

pid_t innermost_child(const struct job *job)
{
    for (pid_t pid = job->pid;;) {
        g_autoptr(GArray) children = children_of(pid);
        if (children->len == 0)
            return pid;
        pid = g_array_index(children, pid_t, 0);
    }
}

struct job *container_kill(struct job *job)
{
    kill(innermost_child(job), SIGKILL);
    return job_finish(job);
}
