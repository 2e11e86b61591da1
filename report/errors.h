/* How the command fails. A function that can fail takes a GError and returns false; the command
 * that called it chooses the exit status, and the error is printed as one line.
 */
#pragma once

#include "report/arrays.h"

#include <stdlib.h>

/* A wrong call: a bad option or argument. Other failures are EXIT_FAILURE. */
enum { EXIT_USAGE = 2 };

/* Prints "heaptally: ..." on stderr as one line, whatever bytes the arguments hold. */
G_GNUC_PRINTF(1, 2) void say(const char *format, ...);

/* Says what went wrong, and returns `status`. */
#define complain(status, ...) (say(__VA_ARGS__), status)

static inline bool failed(void)
{
    return false;
}

/* Sets `error`, which may be NULL, and gives false. */
#define fail(error, ...) \
    (g_set_error(error, g_quark_from_static_string("heaptally"), 0, __VA_ARGS__), failed())

/* Puts words before an error that is set already, and gives false. */
#define fail_within(error, ...) (g_prefix_error(error, __VA_ARGS__), failed())

/* Adds a sentence to those that will be said later, unless it is there already. */
G_GNUC_PRINTF(2, 3) void note_add(GPtrArray *notes, const char *format, ...);
