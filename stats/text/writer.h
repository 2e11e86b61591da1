/* Buffered text output for every report.
 *
 * Everything in stats/text and stats/settings is also linked into the shim. So it takes no
 * memory from malloc, uses no stdio, locale, errno or floating point, reaches the kernel only
 * through stats/host/sys.h, and is safe in a signal handler.
 */
#pragma once

#include "stats/basics.h"

#include <string.h>

/* What the destination can show. */
struct text_style {
    bool colour;
    bool unicode;
};

struct writer {
    char *buffer;
    size_t capacity;
    size_t used;
    int fd;                  /* -1: the text stays in the buffer, and is cut when that is full */
    int error;               /* the first failure, as -errno; later output is dropped */
    struct text_style style; /* plain ASCII until it is set */
};

struct writer writer_to_file(int fd, char *buffer, size_t capacity);

/* The buffer always holds a terminated string. Cutting it sets the error -ENAMETOOLONG. */
struct writer writer_to_text(char *buffer, size_t capacity);

/* Returns the writer's error, or 0. */
int writer_flush(struct writer *out);

/* The slow part of write_bytes. */
void write_overflowing(struct writer *out, const char *bytes, size_t count);

/* Inline, since a profile is written at every exit, a few bytes at a time. */
static inline void write_bytes(struct writer *out, const char *bytes, size_t count)
{
    if (unlikely(count >= out->capacity - out->used)) {
        write_overflowing(out, bytes, count);
        return;
    }
    char *end = mempcpy(out->buffer + out->used, bytes, count);
    *end = '\0';
    out->used += count;
}

static inline void write_text(struct writer *out, const char *text)
{
    if (text)
        write_bytes(out, text, strlen(text));
}

void write_integer(struct writer *out, int64_t value);

/* printf for %s, %c, %d, %u, %x and %%, with the lengths l and z, the flags - and 0, and a width
 * or *. Any other conversion fails the build. int64_t is %ld. It escapes nothing, so users' text
 * does not go through it. */
__attribute__((format(printf, 2, 3))) void write_format(struct writer *out, const char *format,
                                                        ...);

/* Writes users' text for a terminal: controls and bytes that are not UTF-8 become \xNN. */
void write_escaped(struct writer *out, const char *text);

/* The same for one character, or one such byte. Returns the text after it. */
const char *write_escaped_character(struct writer *out, const char *text);
