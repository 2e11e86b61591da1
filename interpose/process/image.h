/* What this program image is. It is noted at boot, before the program can change or hide it. */
#pragma once

#include "interpose/loader/objects.h"
#include "stats/record/start.h"

#pragma GCC visibility push(hidden)

struct image {
    char *const *environment; /* the first one; read it only at boot */
    bool is_privileged;       /* setuid or the like: its user must not steer it or read its heap */
    const char *rival;        /* a library whose malloc comes before ours, or NULL */
    bool is_sanitized;   /* AddressSanitizer or the like has the heap, and must have it unchanged */
    bool has_own_malloc; /* the executable's, which may or may not pass calls on to us */
    pid_t run_pid;
    int64_t run_id;
    int64_t rank;
    char program[NAME_BYTES];
    size_t argument_bytes;
    char arguments[MAX_TEXT_BYTES]; /* each terminated; a longer list ends in "..." */
};

extern struct image image;

void image_describe(const struct objects *objects);

/* If not, every call is passed on as it came. */
static inline bool image_is_measurable(void)
{
    return !image.is_privileged && !image.rival && !image.is_sanitized;
}

#pragma GCC visibility pop
