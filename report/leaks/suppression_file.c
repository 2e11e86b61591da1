#include "report/leaks/suppressions.h"

#include "report/output/units.h"

#include <errno.h>
#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define PREFIX "leak:"

enum { QUOTED_BYTES = 60 };

const struct option_row suppression_option_rows[] = {
    {"suppressions", .kind = OPTION_REPEATED, .value_name = "FILE",
     .help = "Set aside the leaks that this LeakSanitizer file matches. May be repeated."},
    {0},
};

static bool parse_line(char *line, GPtrArray *patterns, GError **error)
{
    g_strstrip(line);
    if (!*line || *line == '#')
        return true;
    if (!g_str_has_prefix(line, PREFIX))
        return fail(error, "expected " PREFIX "PATTERN, not '%.*s'", QUOTED_BYTES, line);
    const char *pattern = g_strchug(line + strlen(PREFIX));
    if (!*pattern)
        return fail(error, PREFIX " needs a pattern");
    g_ptr_array_add(patterns, g_strdup(pattern));
    return true;
}

bool suppressions_parse(const char *text, size_t bytes, GPtrArray *patterns, GError **error)
{
    if (memchr(text, '\0', bytes))
        return fail(error, "1: this is not text in UTF-8");
    g_autofree char *whole = g_strndup(text, bytes);
    char *line = whole + (g_str_has_prefix(whole, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    for (int number = 1; *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (end[0] == '\r' && end[1] == '\n') + (end[0] != '\0');
        *end = '\0';
        if (!parse_line(line, patterns, error)) {
            g_prefix_error(error, "%d: ", number);
            return false;
        }
        line = next;
    }
    return true;
}

static bool load_file(const char *path, GPtrArray *patterns, GError **error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(error, "cannot read %s: %s", path, g_strerror(errno));
    g_autofree char *text = g_malloc(MAX_SUPPRESSIONS_BYTES + 1);
    size_t bytes = fread(text, 1, MAX_SUPPRESSIONS_BYTES + 1, file);
    int problem = ferror(file) ? errno : 0;
    (void)fclose(file);
    if (problem)
        return fail(error, "cannot read %s: %s", path, g_strerror(problem));
    if (bytes > MAX_SUPPRESSIONS_BYTES)
        return fail(error, "%s is larger than %s, the limit for suppressions", path,
                    as_bytes(MAX_SUPPRESSIONS_BYTES).text);
    if (suppressions_parse(text, bytes, patterns, error))
        return true;
    g_prefix_error(error, "%s:", path);
    return false;
}

GPtrArray *suppressions_load(const struct repeated_text *paths, GError **error)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < paths->count; i++)
        if (!load_file(paths->rows[i], patterns, error))
            return NULL;
    return g_steal_pointer(&patterns);
}
