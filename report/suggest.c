#include "report/suggest.h"

#include <glib.h>

enum { LONGEST_WORD = 32, MOST_EDITS = 2 };

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            size_t gap = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
            size_t replaced = edits[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != b[j - 1]);
            edits[i][j] = MIN(gap, replaced);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                edits[i][j] = MIN(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    }
    return edits[a_length][b_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    size_t typed_length = strlen(suggestion->typed);
    size_t length = strlen(candidate);
    if (typed_length == 0 || typed_length > LONGEST_WORD || length > LONGEST_WORD)
        return;
    size_t distance = g_str_has_prefix(candidate, suggestion->typed)
                          ? 1
                          : edit_distance(suggestion->typed, typed_length, candidate, length);
    bool close = distance <= MOST_EDITS && 2 * distance < length;
    if (close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
