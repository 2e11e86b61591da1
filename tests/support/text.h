/* Strings that last until the test ends, and assertions on them. */
#pragma once

#include <check.h>
#include <glib.h>
#include <string.h>

/* Holds on to an allocation, so that leak checkers see only the product's leaks. Returns it. */
void *keep(void *allocation);

char *textf(const char *format, ...) G_GNUC_PRINTF(1, 2);

int count_occurrences(const char *text, const char *part);

/* The first group of the first match of a regular expression, in which ^ and $ match at lines. */
char *captured(const char *text, const char *pattern);

#define assert_contains(text, part) \
    ck_assert_msg(strstr(text, part), "no \"%s\" in:\n%s", part, text)
#define assert_lacks(text, part) \
    ck_assert_msg(!strstr(text, part), "unexpected \"%s\" in:\n%s", part, text)
#define assert_matches(text, pattern)                                                      \
    ck_assert_msg(g_regex_match_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0), \
                  "no match for /%s/ in:\n%s", pattern, text)
