#include "report/check/lines.h"

#include "report/input/text_file.h"
#include "report/suggest.h"
#include "stats/settings/quantity.h"

/* A name needs no quotes if its brackets pair up. */
#define BARE_PATTERN "((?:[^][]++|\\[[^][]*+\\])*+)"

size_t line_comment_start(const char *line)
{
    g_auto(GStrv) code = line_match("^(?:\\[[^\"\\]]*+" QUOTED_PATTERN "\\s*\\]|\\[" BARE_PATTERN
                                    "\\])?(?:" QUOTED_PATTERN "|[^#;])*+",
                                    line);
    return code ? strlen(code[0]) : strlen(line);
}

static bool clean_line(char *line, GError **error)
{
    if (strpbrk(line, "#;"))
        line[line_comment_start(line)] = '\0';
    g_strchomp(line);
    if (strspn(line, "<") >= strlen("<<<<<<<") || strspn(line, ">") >= strlen(">>>>>>>"))
        return fail(error, "a merge conflict is not resolved");
    return g_utf8_validate(line, -1, NULL) ||
           fail(error, "this is not UTF-8; save the file as that");
}

GStrv lines_split(const char *text, size_t length, GError **error)
{
    g_auto(GStrv) lines = text_lines(text, length, error);
    for (int i = 0; lines && lines[i]; i++) {
        if (!clean_line(lines[i], error)) {
            at_line(error, i + 1);
            return NULL;
        }
    }
    return g_steal_pointer(&lines);
}

GStrv line_match(const char *pattern, const char *line)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, line, 0, &match) ? g_match_info_fetch_all(match) : NULL;
}

void quoted_write(GString *text, const char *name)
{
    g_string_append_c(text, '"');
    for (; *name; name++) {
        /* Any other backslash stands for itself, so that \xNN reads as it does in reports. */
        if (*name == '"' || (*name == '\\' && strchr("\"\\", name[1])))
            g_string_append_c(text, '\\');
        g_string_append_c(text, *name);
    }
    g_string_append_c(text, '"');
}

char *quoted_read(const char *inside)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (; *inside; inside++) {
        inside += *inside == '\\' && (inside[1] == '"' || inside[1] == '\\');
        g_string_append_c(name, *inside);
    }
    return printable(name->str);
}

#define HEADING(name) "^\\[\\s*+([A-Za-z]++)\\s*+[:.]?+\\s*+" name "\\]$"

bool heading_parse(const char *line, enum scope_kind *kind, char **name, GError **error)
{
    g_auto(GStrv) quoted = line_match(HEADING(QUOTED_PATTERN "\\s*"), line);
    g_auto(GStrv) bare = quoted ? NULL : line_match(HEADING(BARE_PATTERN), line);
    char **parts = quoted ? quoted : bare;
    for (*kind = 0; parts && *kind < SCOPE_KINDS; ++*kind) {
        bool has_name = quoted || *g_strchomp(parts[2]);
        if (same_word(parts[1], scope_kind_words[*kind]) && has_name == (*kind != SCOPE_COMMAND)) {
            *name = quoted ? quoted_read(parts[2]) : printable(parts[2]);
            return true;
        }
    }
    return fail(error, "%.80s is not [command], [program NAME], [phase NAME] or [task NAME]", line);
}

void heading_write(GString *text, const struct scope *scope)
{
    g_string_append_printf(text, "[%s", scope_kind_words[scope->kind]);
    if (scope->kind != SCOPE_COMMAND)
        quoted_write(g_string_append_c(text, ' '), scope->name);
    g_string_append(text, "]\n");
}

bool metric_parse(const char *text, enum metric *metric, GError **error)
{
    g_autofree char *name = g_strdelimit(g_ascii_strdown(text, -1), "- ", '_');
    g_autoptr(GString) known = g_string_new(NULL);
    struct suggestion suggestion = {.typed = name};
    FOR_EACH_METRIC (gated, check) {
        const struct metric_row *row = &metric_rows[gated];
        *metric = gated;
        if (g_str_equal(name, row->word) || g_str_equal(name, row->key))
            return true;
        suggestion_consider(&suggestion, row->word);
        suggestion_consider(&suggestion, row->key);
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", row->word);
    }
    if (suggestion.best)
        return fail(error, "'%s' is not a metric; did you mean '%s'?", text, suggestion.best);
    return fail(error, "'%s' is not one of the metrics %s", text, known->str);
}

bool amount_parse(enum metric metric, const char *text, int64_t *amount, GError **error)
{
    const char *problem =
        (metric_rows[metric].unit == UNIT_COUNT ? count_parse : size_parse)(text, amount);
    return !problem || fail(error, "'%s' %s", text, problem);
}
