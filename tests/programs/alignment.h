/* mimalloc 3.0.1, as in Debian 13, can misjudge where an aligned block starts. With no profiler
 * too, it then gives a wrong usable size, and realloc loses the contents. */
#pragma once

#include <stddef.h>

int mi_version(void) __attribute__((weak));

static inline size_t sound_alignment(size_t wanted)
{
    return mi_version && mi_version() == 301 ? sizeof(void *) : wanted;
}
