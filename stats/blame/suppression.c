#include "stats/blame/suppression.h"

#include "stats/strings.h"

#define BLANKS " \t\r\f\v"

char *suppression_parse(char *line, const char **pattern)
{
    line += strspn(line, BLANKS);
    /* A # with no blank before it is a letter, as in {lambda()#1}. */
    char *end = line;
    while (*end && !(*end == '#' && (end == line || strchr(BLANKS, end[-1]))))
        end++;
    while (end > line && strchr(BLANKS, end[-1]))
        end--;
    *end = '\0';
    *pattern = starts_with(line, SUPPRESSION_PREFIX) ? line + strlen(SUPPRESSION_PREFIX) : NULL;
    if (*pattern)
        *pattern += strspn(*pattern, BLANKS);
    return line;
}

bool suppression_matches(const char *pattern, const char *text)
{
    if (!text || !*text)
        return false;
    const char *end = text + strlen(text);
    bool anchored = *pattern == '^';
    for (pattern += anchored;; anchored = false) {
        size_t length = strcspn(pattern, "*");
        size_t room = (size_t)(end - text);
        /* Any other $ is a letter, as in clang's names for lambdas. */
        if (!pattern[length] && length > 0 && pattern[length - 1] == '$') {
            length--;
            return (anchored ? room == length : room >= length) &&
                   memcmp(end - length, pattern, length) == 0;
        }
        const char *found =
            memmem(text, anchored && length < room ? length : room, pattern, length);
        if (!found || !pattern[length])
            return found != NULL;
        text = found + length;
        pattern += length + 1;
    }
}
