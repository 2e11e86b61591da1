#include "stats/text/writer.h"

#include "stats/host/sys.h"
#include "stats/text/character.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>

enum { FULL_PIPE_PATIENCE_MS = 1000 };

struct writer writer_to_file(int fd, char *buffer, size_t capacity)
{
    return (struct writer){.buffer = buffer, .capacity = capacity, .fd = fd};
}

struct writer writer_to_text(char *buffer, size_t capacity)
{
    buffer[0] = '\0';
    return writer_to_file(-1, buffer, capacity - 1);
}

/* The program may have made its stderr non-blocking. */
static bool becomes_writable(int fd)
{
    struct pollfd watched = {.fd = fd, .events = POLLOUT};
    return sys_poll(&watched, 1, FULL_PIPE_PATIENCE_MS) != 0;
}

int writer_flush(struct writer *out)
{
    if (out->fd < 0)
        return out->error;
    for (size_t done = 0; done < out->used && !out->error;) {
        long written = SYS(write, out->fd, out->buffer + done, out->used - done);
        if (written > 0)
            done += (size_t)written;
        else if (written != -EINTR && !(written == -EAGAIN && becomes_writable(out->fd)))
            out->error = written ? (int)written : -EIO;
    }
    out->used = 0;
    return out->error;
}

void write_overflowing(struct writer *out, const char *bytes, size_t count)
{
    while (count > 0 && !out->error) {
        size_t room = out->capacity - out->used;
        size_t part = count < room ? count : room;
        memcpy(out->buffer + out->used, bytes, part);
        out->used += part;
        bytes += part;
        count -= part;
        if (out->fd < 0) {
            out->buffer[out->used] = '\0';
            out->error = count > 0 ? -ENAMETOOLONG : 0;
        } else if (count > 0) {
            writer_flush(out);
        }
    }
}

struct conversion {
    int width; /* negative pads on the right */
    char padding;
    bool is_long;
};

static inline void write_padded(struct writer *out, struct conversion how, const char *text,
                                size_t length)
{
    for (int i = (int)length; i < how.width; i++)
        write_bytes(out, &how.padding, 1);
    write_bytes(out, text, length);
    for (int i = (int)length; i < -how.width; i++)
        write_bytes(out, " ", 1);
}

static inline void write_number(struct writer *out, struct conversion how, uint64_t magnitude,
                                char type)
{
    char digits[24];
    char *first = digits + sizeof digits;
    bool negative = type == 'd' && (int64_t)magnitude < 0;
    if (negative)
        magnitude = -magnitude;
    do {
        *--first = "0123456789abcdef"[type == 'x' ? magnitude % 16 : magnitude % 10];
        magnitude = type == 'x' ? magnitude / 16 : magnitude / 10;
    } while (magnitude);
    if (negative)
        *--first = '-';
    write_padded(out, how, first, (size_t)(digits + sizeof digits - first));
}

void write_integer(struct writer *out, int64_t value)
{
    if (value >= 0 && value <= 9)
        write_bytes(out, &(char){(char)('0' + value)}, 1);
    else
        write_number(out, (struct conversion){0}, (uint64_t)value, 'd');
}

/* Writes the conversion that starts after a '%', and returns where it ends. */
static const char *write_conversion(struct writer *out, const char *format, va_list *arguments)
{
    bool left = *format == '-';
    format += left;
    struct conversion how = {.padding = *format == '0' ? '0' : ' '};
    if (*format == '*') {
        how.width = va_arg(*arguments, int);
        format++;
    }
    for (; *format >= '0' && *format <= '9'; format++)
        how.width = 10 * how.width + (*format - '0');
    how.width = left ? -how.width : how.width;
    how.is_long = *format == 'l' || *format == 'z';
    format += how.is_long;

    if (*format == 's') {
        const char *text = va_arg(*arguments, const char *);
        write_padded(out, how, text ? text : "", text ? strlen(text) : 0);
    } else if (*format == 'c' || *format == '%') {
        char character = (char)(*format == '%' ? '%' : va_arg(*arguments, int));
        write_padded(out, how, &character, 1);
    } else if (how.is_long) {
        write_number(out, how, va_arg(*arguments, uint64_t), *format);
    } else {
        int value = va_arg(*arguments, int);
        write_number(out, how, *format == 'd' ? (uint64_t)value : (uint32_t)value, *format);
    }
    return format + 1;
}

void write_format(struct writer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *mark; (mark = strchr(format, '%'));) {
        write_bytes(out, format, (size_t)(mark - format));
        format = write_conversion(out, mark + 1, &arguments);
    }
    write_text(out, format);
    va_end(arguments);
}

const char *write_escaped_character(struct writer *out, const char *text)
{
    struct character character = character_at(text);
    if (!character.printable) {
        write_format(out, "\\x%02x", (unsigned char)*text);
        return text + 1;
    }
    write_bytes(out, text, character.bytes);
    return text + character.bytes;
}

void write_escaped(struct writer *out, const char *text)
{
    while (text && *text)
        text = write_escaped_character(out, text);
}
