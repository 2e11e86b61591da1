/* For wrappers of prctl and syscall. These take every argument that a call might have, as libc
 * does. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

static inline void read_arguments(va_list list, long *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++)
        arguments[i] = va_arg(list, long);
}
