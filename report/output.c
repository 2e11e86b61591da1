#include "report/output.h"

#include "report/same_file.h"
#include "stats/text/style.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct writer *output_to_open_file(struct output *output, int fd, const char *path)
{
    output->path = g_strdup(path);
    output->temporary = NULL;
    output->writer = writer_to_file(fd, output->buffer, sizeof output->buffer);
    output->writer.style = text_style_for(fd, environ);
    return &output->writer;
}

struct writer *output_to_stdout(struct output *output)
{
    return output_to_open_file(output, STDOUT_FILENO, NULL);
}

struct writer *output_to_stderr(struct output *output)
{
    return output_to_open_file(output, STDERR_FILENO, NULL);
}

bool names_stdout(const char *path)
{
    struct stat file;
    if (strcmp(path, "-") == 0)
        return true;
    return fstat(STDOUT_FILENO, &file) == 0 && leads_to_file(path, &file) &&
           !leads_to_file("/dev/null", &file);
}

static const char *volatile unfinished; /* the temporary file, while there is one */

static void remove_unfinished_and_die(int number)
{
    if (unfinished)
        unlink(unfinished);
    (void)raise(number);
}

static void forget_names(struct output *output)
{
    unfinished = NULL;
    g_clear_pointer(&output->path, g_free);
    g_clear_pointer(&output->temporary, g_free);
}

/* Beside the file that a link leads to, so that the link stays and the rename is atomic. */
static int open_temporary(struct output *output, const char *path, mode_t mode)
{
    char real[PATH_MAX];
    output->path = g_strdup(realpath(path, real) ? real : path);
    g_autofree char *folder = g_path_get_dirname(output->path);
    output->temporary = g_build_filename(folder, ".heaptally-XXXXXX", NULL);
    unfinished = output->temporary;
    interruptions_handle_once(remove_unfinished_and_die);
    return g_mkstemp_full(output->temporary, O_WRONLY | O_CLOEXEC, (int)mode);
}

bool output_open(struct output *output, const char *path, char *const *inputs, mode_t mode,
                 GError **error)
{
    output_to_stdout(output);
    if (!path || strcmp(path, "-") == 0)
        return true;
    struct stat file;
    bool exists = stat(path, &file) == 0;
    for (; exists && inputs && *inputs; inputs++)
        if (leads_to_file(*inputs, &file))
            return fail(error, "%s is an input, and will not be overwritten", path);
    if (names_stdout(path))
        return true;
    if (exists && !S_ISREG(file.st_mode)) {
        output->path = g_strdup(path);
        output->writer.fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    } else {
        output->writer.fd = open_temporary(output, path, mode);
    }
    output->writer.style = text_style_for(output->writer.fd, environ);
    if (output->writer.fd >= 0)
        return true;
    fail(error, "cannot write %s: %s", path, g_strerror(errno));
    forget_names(output);
    return false;
}

bool output_close(struct output *output, GError **error)
{
    int cause = -writer_flush(&output->writer);
    if (output->path && close(output->writer.fd) != 0 && !cause)
        cause = errno;
    if (output->temporary && !cause && rename(output->temporary, output->path) != 0)
        cause = errno;
    if (output->temporary && cause)
        unlink(output->temporary);
    if (cause)
        fail(error, "cannot write %s: %s", output->path ? output->path : "the output",
             g_strerror(cause));
    forget_names(output);
    return !cause;
}

bool output_print_path(const char *path, GError **error)
{
    if (names_stdout(path))
        return true;
    struct output output;
    struct writer *out = output_to_stdout(&output);
    (isatty(STDOUT_FILENO) ? write_escaped : write_text)(out, path);
    write_text(out, "\n");
    return output_close(&output, error);
}
