#include "stats/text/signals.h"

#include <signal.h>

#define NAMED(name) [SIG##name] = #name
static const char *const names[] = {
    NAMED(HUP),  NAMED(INT),    NAMED(QUIT), NAMED(ILL),  NAMED(TRAP),   NAMED(ABRT), NAMED(BUS),
    NAMED(FPE),  NAMED(KILL),   NAMED(USR1), NAMED(SEGV), NAMED(USR2),   NAMED(PIPE), NAMED(ALRM),
    NAMED(TERM), NAMED(STKFLT), NAMED(CHLD), NAMED(CONT), NAMED(STOP),   NAMED(TSTP), NAMED(TTIN),
    NAMED(TTOU), NAMED(URG),    NAMED(XCPU), NAMED(XFSZ), NAMED(VTALRM), NAMED(PROF), NAMED(WINCH),
    NAMED(IO),   NAMED(PWR),    NAMED(SYS),
};

bool is_signal(int64_t number)
{
    return (number > 0 && number < (int64_t)COUNT_OF(names)) ||
           (number >= FIRST_REALTIME_SIGNAL && number <= LAST_SIGNAL);
}

void write_signal(struct writer *out, int64_t signal)
{
    if (!is_signal(signal))
        write_format(out, "signal %ld", signal);
    else if (signal < FIRST_REALTIME_SIGNAL)
        write_format(out, "SIG%s", names[signal]);
    else if (signal == FIRST_REALTIME_SIGNAL)
        write_text(out, "SIGRTMIN");
    else
        write_format(out, "SIGRTMIN+%ld", signal - FIRST_REALTIME_SIGNAL);
}
