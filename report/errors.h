/* How the command fails. A function that can fail takes a GError and returns false; the command
 * that called it prints the one line, and chooses the exit status.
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

/* Sets `error`, which may be NULL, and returns false. */
G_GNUC_PRINTF(2, 3) bool fail(GError **error, const char *format, ...);

/* Puts words before an error that is set already, and returns false. */
G_GNUC_PRINTF(2, 3) bool fail_within(GError **error, const char *format, ...);

/* Adds a sentence to those that will be said later, unless it is there already. */
G_GNUC_PRINTF(2, 3) void note_add(GPtrArray *notes, const char *format, ...);
