#include "tests/support/text.h"

#define PATTERN_FLAGS (G_REGEX_MULTILINE | G_REGEX_RAW)

void *keep(void *allocation)
{
    static GSList *volatile kept;
    kept = g_slist_prepend(kept, allocation);
    return allocation;
}

char *textf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return keep(text);
}

int count_occurrences(const char *text, const char *part)
{
    int count = 0;
    for (const char *at = strstr(text, part); at; at = strstr(at + strlen(part), part))
        count++;
    return count;
}

char *captured(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, PATTERN_FLAGS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    ck_assert_msg(g_regex_match(regex, text, 0, &match), "no match for /%s/ in:\n%s", pattern,
                  text);
    return keep(g_match_info_fetch(match, 1));
}

void text_assert(const char *text, enum text_claim claim, const char *part, const char *file,
                 int line)
{
    static const char *const complaints[] = {
        [TEXT_CONTAINS] = "no", [TEXT_LACKS] = "unexpected", [TEXT_MATCHES] = "no match for"};
    ck_assert_msg(text, "%s:%d: there is no text", file, line);
    gboolean found = claim == TEXT_MATCHES ? g_regex_match_simple(part, text, PATTERN_FLAGS, 0)
                                           : strstr(text, part) != NULL;
    ck_assert_msg(claim == TEXT_LACKS ? !found : found, "%s:%d: %s \"%s\" in:\n%s", file, line,
                  complaints[claim], part, text);
}
