#include "interpose/process/console.h"

#include "interpose/process/hush.h"
#include "interpose/process/image.h"
#include "interpose/shim.h"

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

void console_start(void)
{
    if (SYS(fstat, STDERR_FILENO, &original) == 0)
        style = text_style_for(STDERR_FILENO, image.environment);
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

struct text_style console_style(void)
{
    return style;
}

/* A pipe that polls as writable takes PIPE_BUF bytes without blocking. We wait for it just once. */
static bool has_room(int fd)
{
    struct pollfd watched = {.fd = fd, .events = POLLOUT};
    is_clogged = SYS(poll, &watched, 1, is_clogged ? 0 : PATIENCE_MS) != 1;
    return !is_clogged;
}

void console_write(const char *text)
{
    if (!*text)
        return;
    int fd = is_original(held_fd) ? held_fd : STDERR_FILENO;
    if (!is_original(fd))
        return;
    struct hush hush = hush_begin();
    for (int64_t left = (int64_t)strlen(text), written = 0;
         left > 0 && written >= 0 && has_room(fd); left -= written) {
        text += written;
        written = SYS(write, fd, text, smaller(left, PIPE_BUF));
    }
    hush_end(hush);
}

void console_explain_unmeasured(void)
{
    char text[4 * NAME_BYTES + PATH_MAX];
    struct writer line = writer_to_text(text, sizeof text);
    write_text(&line, "heaptally: ");
    write_escaped(&line, image.program);
    write_text(&line, " is not measured: ");
    if (image.is_privileged) {
        write_text(&line, "it is setuid, setgid or has capabilities");
    } else if (image.is_sanitized) {
        write_text(&line, "it is built with a sanitizer, which has its own malloc");
    } else if (image.rival) {
        write_text(&line, "its malloc comes from ");
        write_escaped(&line, image.rival);
        write_text(&line, "; put libheaptally.so first in LD_PRELOAD");
    } else if (this_process.record && image.has_own_malloc) {
        write_text(&line, "it defines its own malloc");
    } else {
        write_text(&line, "there is no memory to count with");
    }
    write_text(&line, "\n");
    console_write(text);
}
