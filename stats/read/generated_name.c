#include "stats/read/generated_name.h"

#include "stats/host/digits.h"
#include "stats/strings.h"

static void replace_controls(char *text)
{
    for (size_t length = strlen(text); length > 0 && strchr(" \t\r", text[length - 1]);)
        text[--length] = '\0';
    for (; *text; text++)
        if ((uint8_t)*text < ' ' || *text == '\177')
            *text = '?';
}

/* py::Cache.fill:/srv/cache.py */
static bool parse_python(char *name, struct source_line *line)
{
    char *colon = starts_with(name, "py::") ? strchr(name + strlen("py::"), ':') : NULL;
    if (!colon)
        return false;
    *colon = '\0';
    line->function = name + strlen("py::");
    line->file = colon + 1;
    return true;
}

/* Takes ":NUMBER" off the end. Returns the number, or 0. */
static int64_t cut_number(char *text)
{
    char *colon = strrchr(text, ':');
    const char *end = colon ? colon + 1 : "";
    int64_t number = digits_read(&end);
    if (!colon || *end || end == colon + 1)
        return 0;
    *colon = '\0';
    return smaller(number, INT32_MAX);
}

/* Both a function's name and a path may hold blanks. */
static char *blank_before_script(char *text)
{
    char *blank = strstr(text, " /");
    blank = blank ? blank : strstr(text, " file://");
    return blank ? blank : strrchr(text, ' ');
}

/* JS:~fill /srv/cache.js:3:44, where the sign after the colon tells which compiler made it. */
static bool parse_javascript(char *name, struct source_line *line)
{
    static const char *const kinds[] = {
        "JS:", "LazyCompile:", "Function:", "Eval:", "Script:", "InterpretedFunction:"};
    size_t kind = 0;
    while (kind < COUNT_OF(kinds) && !starts_with(name, kinds[kind]))
        kind++;
    if (kind == COUNT_OF(kinds) || name[strlen(kinds[kind])] == ':')
        return false;
    name += strlen(kinds[kind]);
    name += strspn(name, "~^+*'");
    char *blank = blank_before_script(name);
    if (blank) {
        *blank = '\0';
        char *script = blank + 1;
        int64_t last = cut_number(script);
        int64_t before_column = cut_number(script);
        line->line = before_column ? before_column : last;
        line->file = script + (starts_with(script, "file://") ? strlen("file://") : 0);
    }
    line->function = *name ? name : "<anonymous>";
    return true;
}

struct source_line generated_name_parse(char *name, struct scratch *scratch)
{
    struct source_line line = {.function = name, .file = ""};
    replace_controls(name);
    if (!parse_python(name, &line))
        parse_javascript(name, &line);
    line.function = scratch_text(scratch, line.function, SIZE_MAX);
    line.file = scratch_text(scratch, line.file, SIZE_MAX);
    return line;
}
