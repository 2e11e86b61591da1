#include "stats/blame/brackets.h"

#include "stats/strings.h"

const char *after_brackets(const char *text)
{
    int angles = 0;
    int others = 0;
    do {
        if (strchr("([{", *text))
            others++;
        else if (strchr(")]}", *text))
            others--;
        else if (starts_with(text, "->"))
            text++;
        else if (others == 0)
            angles += (*text == '<') - (*text == '>');
        text++;
    } while (*text && (angles > 0 || others > 0));
    return text;
}
