#include "report/analysis/suppressions.h"

#include "report/input/text_file.h"

#define PREFIX "leak:"

enum { MAX_FILE_BYTES = MIB, QUOTED_BYTES = 60 };

const struct option_row suppression_option_rows[] = {
    {"suppressions", .kind = OPTION_REPEATED, .value_name = "FILE",
     .help = "Set aside the leaks that this LeakSanitizer file matches. May be repeated."},
    {0},
};

static bool parse_line(char *line, GPtrArray *patterns, GError **error)
{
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
    g_auto(GStrv) lines = text_lines(text, bytes, error);
    int at = 0;
    while (lines && lines[at] && parse_line(lines[at], patterns, error))
        at++;
    return (lines && !lines[at]) || fail_within(error, "%d: ", at + 1);
}

static bool load_file(const char *path, GPtrArray *patterns, GError **error)
{
    g_autoptr(GString) text = text_file_read(path, MAX_FILE_BYTES, error);
    if (!text)
        return false;
    return suppressions_parse(text->str, text->len, patterns, error) ||
           fail_within(error, "%s:", path);
}

GPtrArray *suppressions_load(const struct repeated_text *paths, GError **error)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < paths->count; i++)
        if (!load_file(paths->rows[i], patterns, error))
            return NULL;
    return g_steal_pointer(&patterns);
}
