/* Questions about text that libc has no safe, plain call for. */
#pragma once

#include "stats/basics.h"

#include <string.h>

static inline bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static inline bool has_text(const char *text)
{
    return text && *text;
}

/* Points into `path`. */
static inline const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Whether a package of the system would own it. */
static inline bool is_system_path(const char *path)
{
    return (starts_with(path, "/usr/") && !starts_with(path, "/usr/local/")) ||
           starts_with(path, "/lib") || starts_with(path, "/bin/") || starts_with(path, "/sbin/");
}

/* getenv, which the program may have replaced, over a given environment. */
static inline const char *environment_value(char *const *environment, const char *name)
{
    size_t length = strlen(name);
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return *environment + length + 1;
    return NULL;
}

/* `bytes` is not 0. */
static inline bool is_all_zero(const void *memory, size_t bytes)
{
    const char *first = memory;
    return *first == 0 && memcmp(first, first + 1, bytes - 1) == 0;
}
