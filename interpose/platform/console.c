#include "interpose/platform/console.h"

#include "interpose/platform/signal_mask.h"
#include "stats/host/sys.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Above the descriptors that exit handlers might expect to get, but within the kernel's first table
 * of 64: growing that stops a process with threads for milliseconds. */
enum { HELD_FD_FLOOR = 60, PATIENCE_MS = 1000 };

static struct stat original;
static struct text_style style;
static int held_fd = -1;
static bool is_clogged;

void console_start(char *const *environment)
{
    if (SYS(fstat, STDERR_FILENO, &original) == 0)
        style = text_style_for(STDERR_FILENO, environment);
}

static bool is_original(int fd)
{
    struct stat status = {0};
    return original.st_ino && SYS(fstat, fd, &status) == 0 && status.st_dev == original.st_dev &&
           status.st_ino == original.st_ino;
}

void console_hold(void)
{
    if (held_fd >= 0 || !is_original(STDERR_FILENO))
        return;
    held_fd = (int)SYS(fcntl, STDERR_FILENO, F_DUPFD_CLOEXEC, HELD_FD_FLOOR);
    if (held_fd < 0)
        held_fd = (int)SYS(fcntl, STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

int console_held_fd(void)
{
    return held_fd;
}

struct text_style console_style(void)
{
    return style;
}

/* A pipe that polls as writable takes PIPE_BUF bytes without blocking. We wait for it just once. */
static bool has_room(int fd)
{
    struct pollfd watched = {.fd = fd, .events = POLLOUT};
    long ready = sys_poll(&watched, 1, is_clogged ? 0 : PATIENCE_MS);
    is_clogged = ready != 1 && ready != -EPERM;
    return !is_clogged;
}

void console_write(const char *text)
{
    if (!*text)
        return;
    int fd = is_original(held_fd) ? held_fd : STDERR_FILENO;
    if (!is_original(fd))
        return;
    struct saved_signals signals = signals_block();
    for (int64_t left = (int64_t)strlen(text), written = 0;
         left > 0 && written >= 0 && has_room(fd); left -= written) {
        text += written;
        written = SYS(write, fd, text, smaller(left, PIPE_BUF));
    }
    signals_restore(signals);
}
