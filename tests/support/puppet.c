#include "tests/support/puppet.h"

#include "tests/support/test.h"

void puppet_set_apart(void)
{
    static bool apart;
    if (!apart)
        sandbox_private_shared_memory("size=512m");
    apart = true;
}

static struct job *start(const char *const *env)
{
    puppet_set_apart();
    return JOB_START(.argv = ARGS(PROGRAM("puppet")), .env = env, .preload = true);
}

static void send_orders(struct job *puppet, const char *orders)
{
    g_auto(GStrv) lines = g_strsplit(orders, "; ", 0);
    for (char **line = lines; *line; line++)
        job_send(puppet, textf("%s\n", *line));
}

struct job *puppet_start(const char *const *env)
{
    struct job *puppet = start(env);
    puppet_do(puppet, "");
    return puppet;
}

void puppet_do(struct job *puppet, const char *orders)
{
    static int turn;
    const char *answer = textf("turn %d is done", ++turn);
    send_orders(puppet, orders);
    send_orders(puppet, textf("echo %s", answer));
    job_await(puppet, answer);
}

struct job *puppet_run(const char *orders, const char *const *env)
{
    struct job *puppet = start(env);
    send_orders(puppet, orders);
    return job_finish(puppet);
}

const char *pid_text(const struct job *job)
{
    return textf("%d", job->pid);
}
