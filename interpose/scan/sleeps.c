#include "interpose/scan/sleeps.h"

#include "interpose/platform/clock.h"
#include "interpose/platform/cpu.h"
#include "stats/host/clock.h"
#include "stats/host/procfs.h"
#include "stats/host/sys.h"

#include <string.h>
#include <time.h>

enum { MOST_RED_ZONE_BYTES = 128 };

/* What this thread last made again. */
static _Thread_local struct {
    struct sleep_call call;
    int64_t first_ns;
    int64_t last_ns;
} repeated;

static uintptr_t read_hexadecimal(const char **text)
{
    static const char digits[] = "0123456789abcdef";
    uintptr_t number = 0;
    if (strncmp(*text, " 0x", 3) != 0)
        return 0;
    for (*text += 3; **text && strchr(digits, **text); ++*text)
        number = 16 * number + (uintptr_t)(strchr(digits, **text) - digits);
    return number;
}

struct sleep_call sleep_call_of(int id)
{
    char line[256];
    const char *text = line;
    struct sleep_call call = {0};
    if (procfs_read(0, procfs_of_thread(id, "syscall").text, line, sizeof line) <= 0)
        return call;
    call.number = digits_read(&text);
    for (size_t i = 0; i < COUNT_OF(call.arguments); i++)
        call.arguments[i] = read_hexadecimal(&text);
    call.stack_pointer = read_hexadecimal(&text);
    call.return_address = read_hexadecimal(&text);
    return call;
}

static bool is_in(const struct sleep_call *call, const mcontext_t *registers)
{
    return call && call->return_address == cpu_instruction_address(registers) &&
           call->stack_pointer - cpu_stack_floor(registers) <= MOST_RED_ZONE_BYTES &&
           cpu_may_be_in_call(registers, call->number, call->arguments);
}

/* With the two the same, the kernel has left what remains. */
static int64_t requested_ns(uintptr_t request, uintptr_t remainder)
{
    const struct timespec *time = (const struct timespec *)request;
    return request == remainder || time->tv_sec > INT32_MAX ? -1 : timespec_ns(*time);
}

/* The timeout that starts anew when the call is made again, or a negative number. */
static int64_t renewed_timeout_ns(const struct sleep_call *call)
{
    const uintptr_t *arguments = call->arguments;
    switch (call->number) {
#ifdef SYS_poll
    case SYS_poll:
        return (int)arguments[2] * MILLISECOND_NS;
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
        return (int)arguments[3] * MILLISECOND_NS;
    case SYS_nanosleep:
        return requested_ns(arguments[0], arguments[1]);
    case SYS_clock_nanosleep:
        return arguments[1] & TIMER_ABSTIME ? -1 : requested_ns(arguments[2], arguments[3]);
    default:
        return -1;
    }
}

/* The program may be waiting for just that signal's handler to end the call. */
static bool has_signal_to_take(const ucontext_t *context)
{
    uint64_t pending = 0;
    uint64_t blocked;
    SYS(rt_sigpending, &pending, sizeof pending);
    memcpy(&blocked, &context->uc_sigmask, sizeof blocked);
    return pending & ~blocked;
}

void sleep_again(ucontext_t *context, const struct sleep_call *seen)
{
    mcontext_t *registers = &context->uc_mcontext;
    bool is_same = is_in(&repeated.call, registers);
    if (is_in(seen, registers))
        repeated.call = *seen;
    else if (!is_same || !CPU_KEEPS_CALL_ARGUMENTS)
        return;
    int64_t timeout_ns = renewed_timeout_ns(&repeated.call);
    int64_t now_ns = clock_now_ns();
    if (!is_same || now_ns - repeated.last_ns > timeout_ns)
        repeated.first_ns = now_ns;
    repeated.last_ns = now_ns;
    /* Scans that follow each other closely must not keep a timeout from ever ending. */
    if (timeout_ns >= 0 && now_ns - repeated.first_ns >= timeout_ns)
        repeated.call.return_address = 0;
    else if (repeated.call.number != SYS_close && !has_signal_to_take(context))
        cpu_repeat_call(registers, repeated.call.number, repeated.call.arguments[0]);
}
