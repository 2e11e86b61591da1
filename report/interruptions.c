#include "report/interruptions.h"

#include <stddef.h>

const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, 0};

static sigset_t as_set(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (const int *number = interruptions; *number; number++)
        sigaddset(&set, *number);
    return set;
}

sigset_t interruptions_hold(void)
{
    sigset_t held = as_set();
    sigset_t old;
    sigprocmask(SIG_BLOCK, &held, &old);
    return old;
}

bool is_interrupted(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (const int *number = interruptions; *number; number++) {
        struct sigaction action;
        /* One that is blocked waits even if it is ignored, as under nohup. */
        if (sigismember(&pending, *number) && sigaction(*number, NULL, &action) == 0 &&
            action.sa_handler != SIG_IGN)
            return true;
    }
    return false;
}

void interruptions_forget(void)
{
    sigset_t held = as_set();
    while (sigtimedwait(&held, NULL, &(struct timespec){0}) > 0)
        continue;
}

sigset_t interruptions_handle_once(void (*handler)(int number))
{
    const struct sigaction once = {.sa_handler = handler, .sa_flags = (int)SA_RESETHAND};
    sigset_t handled;
    sigemptyset(&handled);
    for (const int *number = interruptions; *number; number++) {
        struct sigaction present;
        if (sigaction(*number, NULL, &present) == 0 && present.sa_handler == SIG_DFL &&
            sigaction(*number, &once, NULL) == 0)
            sigaddset(&handled, *number);
    }
    return handled;
}
