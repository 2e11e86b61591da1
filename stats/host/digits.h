/* Decimal numbers in the names and files of the kernel, without libc's locale or errno. */
#pragma once

#include "stats/basics.h"

enum { MAX_DIGITS = 20 };

/* Writes the number and a terminator. Returns where the terminator is. */
static inline char *digits_write(char *text, uint64_t number)
{
    char *end = text + 1;
    for (uint64_t rest = number / 10; rest; rest /= 10)
        end++;
    *end = '\0';
    for (char *digit = end; digit > text; number /= 10)
        *--digit = (char)('0' + number % 10);
    return end;
}

/* Skips blanks, then reads digits and moves `*text` past them. */
static inline int64_t digits_read(const char **text)
{
    uint64_t number = 0;
    while (**text == ' ' || **text == '\t')
        ++*text;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = 10 * number + (uint64_t)(**text - '0');
    return (int64_t)(number & INT64_MAX);
}
