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

enum text_claim { TEXT_CONTAINS, TEXT_LACKS, TEXT_MATCHES };

#define assert_contains(text, part) text_assert(text, TEXT_CONTAINS, part, __FILE__, __LINE__)
#define assert_lacks(text, part) text_assert(text, TEXT_LACKS, part, __FILE__, __LINE__)
#define assert_matches(text, pattern) text_assert(text, TEXT_MATCHES, pattern, __FILE__, __LINE__)
void text_assert(const char *text, enum text_claim claim, const char *part, const char *file,
                 int line);
