#include "stats/settings/quantity.h"

#include "stats/text/units.h"

#include <string.h>

enum { GROUP_DIGITS = 3, MAX_DIGITS = 24 };

/* digits / scale, and the text after it. */
struct number {
    wide digits;
    wide scale;
    int commas;
    char unit[8];
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static int lower(char character)
{
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

bool same_word(const char *a, const char *b)
{
    for (; *a && lower(*a) == lower(*b); a++)
        b++;
    return lower(*a) == lower(*b);
}

static const char *skip_blanks(const char *text)
{
    static const char no_break_space[] = "\xc2\xa0";
    text += strspn(text, " \t\r\n");
    return strncmp(text, no_break_space, 2) == 0 ? text + 2 : text;
}

static const char *read_unit(const char *text, struct number *number)
{
    text = skip_blanks(text);
    size_t length = strcspn(text, " \t\r\n");
    if (*skip_blanks(text + length) || length >= sizeof number->unit)
        return "has more than a number and a unit";
    memcpy(number->unit, text, length);
    return NULL;
}

static const char *read_number(const char *text, struct number *number)
{
    *number = (struct number){.scale = 1};
    text = skip_blanks(text);
    if (*text == '-')
        return "is negative";
    if (!is_digit(text[*text == '.']))
        return "is not a number";
    bool fraction = false;
    for (int digits = 0;; text++) {
        if (is_digit(*text)) {
            if (++digits > MAX_DIGITS)
                return "is too large";
            number->digits = 10 * number->digits + (*text - '0');
            number->scale *= fraction ? 10 : 1;
        } else if (*text == '.' && !fraction && is_digit(text[1])) {
            fraction = true;
        } else if (*text == ',') {
            if (fraction || strspn(text + 1, "0123456789") != GROUP_DIGITS)
                return "is ambiguous: write decimals with a point, as in 1.5";
            number->commas++;
        } else if (*text != '_') {
            return read_unit(text, number);
        }
    }
}

/* Returns 0 for an unknown unit. */
static int64_t bytes_per_unit(const char *unit)
{
    static const char prefixes[] = "kmgt";
    if (!*unit || same_word(unit, "b") || same_word(unit, "byte") || same_word(unit, "bytes"))
        return 1;
    const char *prefix = strchr(prefixes, lower(*unit++));
    bool decimal = same_word(unit, "b");
    if (!prefix || !(decimal || !*unit || same_word(unit, "i") || same_word(unit, "ib")))
        return 0;
    int64_t bytes = 1;
    for (const char *step = prefixes; step <= prefix; step++)
        bytes *= decimal ? 1000 : KIB;
    return bytes;
}

static const char *multiply(const struct number *number, int64_t factor, int64_t *result)
{
    if (factor == 1 && number->scale > 1)
        return "is ambiguous: write a whole number, without a point";
    if (factor > 1 && number->commas == 1 && number->scale == 1)
        return "is ambiguous: leave the comma out, or write decimals with a point";
    wide product = number->digits * factor / number->scale;
    if (product > INT64_MAX)
        return "is too large";
    *result = (int64_t)product;
    return NULL;
}

const char *count_parse(const char *text, int64_t *count)
{
    struct number number;
    const char *problem = read_number(text, &number);
    if (problem)
        return problem;
    return *number.unit ? "is not a whole number" : multiply(&number, 1, count);
}

const char *size_parse(const char *text, int64_t *bytes)
{
    struct number number;
    const char *problem = read_number(text, &number);
    if (problem)
        return problem;
    int64_t factor = bytes_per_unit(number.unit);
    return factor ? multiply(&number, factor, bytes)
                  : "has an unknown unit: write a size like 512k, 64M, 1.5 GiB or 200MB";
}
