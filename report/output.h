/* Where a command's result goes: stdout, or a file that appears whole or not at all. One file is
 * open at a time. */
#pragma once

#include "report/errors.h"
#include "report/interruptions.h"
#include "stats/text/writer.h"

#include <sys/types.h>

/* A new file's mode, before the umask. What holds command-line arguments is private. */
enum { MODE_PRIVATE = 0600, MODE_SHARED = 0666 };

struct output {
    struct writer writer;
    char *path;      /* NULL for stdout */
    char *temporary; /* NULL when writing straight to a device or pipe */
    char buffer[64 * KIB];
};

/* Each output's writer has the style that suits its destination. */
struct writer *output_to_stdout(struct output *output);
struct writer *output_to_stderr(struct output *output);
/* With a path, output_close closes `fd`. */
struct writer *output_to_open_file(struct output *output, int fd, const char *path);

/* True for "-", and for any path that leads to the file which is open as stdout, unless that
 * is /dev/null. */
bool names_stdout(const char *path);

/* A `path` of NULL is stdout too. Refuses to replace any of `inputs`, which ends with NULL or
 * is NULL. */
bool output_open(struct output *output, const char *path, char *const *inputs, mode_t mode,
                 GError **error);

/* Puts the file in place, unless some write failed. */
bool output_close(struct output *output, GError **error);

/* Prints on stdout where a file was saved, unless that was stdout. */
bool output_print_path(const char *path, GError **error);
