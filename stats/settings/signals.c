#include "stats/settings/signals.h"

#include "stats/settings/quantity.h"

#include <signal.h>

/* glibc keeps the two below the first for its threads. */
enum { FIRST_REALTIME = 34, LAST_REALTIME = 64, NAME_BYTES = 24 };

/* Those that do not serve cannot be caught, report a fault, or are needed by jobs and children. */
static const struct {
    const char *name;
    bool serves;
} signals[] = {
    [SIGHUP] = {"HUP", true},       [SIGINT] = {"INT", true},       [SIGQUIT] = {"QUIT", true},
    [SIGILL] = {"ILL", false},      [SIGTRAP] = {"TRAP", false},    [SIGABRT] = {"ABRT", false},
    [SIGBUS] = {"BUS", false},      [SIGFPE] = {"FPE", false},      [SIGKILL] = {"KILL", false},
    [SIGUSR1] = {"USR1", true},     [SIGSEGV] = {"SEGV", false},    [SIGUSR2] = {"USR2", true},
    [SIGPIPE] = {"PIPE", false},    [SIGALRM] = {"ALRM", true},     [SIGTERM] = {"TERM", true},
    [SIGSTKFLT] = {"STKFLT", true}, [SIGCHLD] = {"CHLD", false},    [SIGCONT] = {"CONT", false},
    [SIGSTOP] = {"STOP", false},    [SIGTSTP] = {"TSTP", false},    [SIGTTIN] = {"TTIN", false},
    [SIGTTOU] = {"TTOU", false},    [SIGURG] = {"URG", true},       [SIGXCPU] = {"XCPU", true},
    [SIGXFSZ] = {"XFSZ", false},    [SIGVTALRM] = {"VTALRM", true}, [SIGPROF] = {"PROF", true},
    [SIGWINCH] = {"WINCH", true},   [SIGIO] = {"IO", true},         [SIGPWR] = {"PWR", true},
    [SIGSYS] = {"SYS", false},
};

static bool is_classic(int64_t signal)
{
    return signal > 0 && signal < (int64_t)COUNT_OF(signals);
}

static bool is_realtime(int64_t signal)
{
    return signal >= FIRST_REALTIME && signal <= LAST_REALTIME;
}

void write_signal(struct writer *out, int64_t signal)
{
    if (is_classic(signal))
        write_format(out, "SIG%s", signals[signal].name);
    else if (signal == FIRST_REALTIME)
        write_text(out, "SIGRTMIN");
    else if (is_realtime(signal))
        write_format(out, "SIGRTMIN+%ld", signal - FIRST_REALTIME);
    else
        write_format(out, "signal %ld", signal);
}

/* Returns 0 for an unknown name. */
static int64_t signal_named(const char *text)
{
    for (int signal = 1; signal <= LAST_REALTIME; signal++) {
        char name[NAME_BYTES];
        struct writer out = writer_to_text(name, sizeof name);
        write_signal(&out, signal);
        if (same_word(text, name) || same_word(text, name + sizeof "SIG" - 1))
            return signal;
    }
    return 0;
}

const char *snapshot_signal_parse(const char *text, int *signal)
{
    if (same_word(text, "none")) {
        *signal = 0;
        return NULL;
    }
    int64_t number;
    if (count_parse(text, &number))
        number = signal_named(text);
    if (!is_classic(number) && !is_realtime(number))
        return "is not a signal: try USR2, RTMIN+1 or none";
    if (is_classic(number) && !signals[number].serves)
        return "cannot ask for a snapshot: try USR2, RTMIN+1 or none";
    *signal = (int)number;
    return NULL;
}
