#include "stats/blame/pattern.h"

#include <string.h>

static const char *after_atom(const char *pattern)
{
    if (*pattern == '[')
        return strchr(pattern, ']') + 1;
    return pattern + (*pattern == '\\' ? 2 : 1);
}

static bool atom_matches(const char *atom, char character)
{
    if (!character || *atom == '.')
        return character;
    if (*atom != '[')
        return character == atom[*atom == '\\'];
    for (atom++; *atom != ']'; atom++) {
        char first = *atom;
        if (atom[1] == '-')
            atom += 2;
        if (first <= character && character <= *atom)
            return true;
    }
    return false;
}

/* Returns the `|` or `)` that ends this alternative, or the pattern's end. */
static const char *alternative_end(const char *pattern)
{
    for (int depth = 0;; pattern = after_atom(pattern)) {
        pattern += strcspn(pattern, "()|[\\");
        if (!*pattern || (depth == 0 && (*pattern == '|' || *pattern == ')')))
            return pattern;
        depth += (*pattern == '(') - (*pattern == ')');
    }
}

static const char *after_group(const char *pattern)
{
    while (*(pattern = alternative_end(pattern)) == '|')
        pattern++;
    return *pattern ? pattern + 1 + (pattern[1] == '?') : pattern;
}

static bool rest_matches(const char *pattern, const char *text);

static bool rest_matches_after_some(const char *atom, const char *quantifier, const char *text)
{
    for (const char *rest = text; !rest_matches(quantifier + 1, rest); rest++)
        if (!atom_matches(atom, *rest) || (*quantifier == '?' && rest > text))
            return false;
    return true;
}

/* No group repeats, so what follows an alternative is simply what follows its group. The recursion
 * only goes forwards in the pattern, which bounds it. */
static bool rest_matches(const char *pattern, const char *text)
{
    while (*pattern) {
        if (*pattern == '|' || *pattern == ')') {
            pattern = after_group(pattern);
            continue;
        }
        if (*pattern == '(') {
            if (pattern_matches(pattern + 1, text))
                return true;
            pattern = after_group(pattern + 1);
            if (pattern[-1] != '?')
                return false;
            continue;
        }
        const char *atom = pattern;
        pattern = after_atom(atom);
        if (*pattern == '*' || *pattern == '?')
            return rest_matches_after_some(atom, pattern, text);
        if (!atom_matches(atom, *text++))
            return false;
    }
    return !*text;
}

bool pattern_matches(const char *pattern, const char *text)
{
    while (!rest_matches(pattern, text)) {
        pattern = alternative_end(pattern);
        if (*pattern++ != '|')
            return false;
    }
    return true;
}
