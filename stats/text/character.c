#include "stats/text/character.h"

/* wcwidth needs the program's locale. These are the large blocks whose width is not one. */
static const struct {
    uint32_t first;
    uint32_t last;
    int columns;
} widths[] = {
    {0x0300, 0x036f, 0},   {0x1100, 0x115f, 2},   {0x1ab0, 0x1aff, 0}, {0x1dc0, 0x1dff, 0},
    {0x200b, 0x200f, 0},   {0x20d0, 0x20ff, 0},   {0x2705, 0x2705, 2}, {0x274c, 0x274c, 2},
    {0x2e80, 0xa4cf, 2},   {0xac00, 0xd7a3, 2},   {0xf900, 0xfaff, 2}, {0xfe00, 0xfe0f, 0},
    {0xfe30, 0xfe6f, 2},   {0xfeff, 0xfeff, 0},   {0xff01, 0xff60, 2}, {0xffe0, 0xffe6, 2},
    {0x1f300, 0x1faff, 2}, {0x20000, 0x3fffd, 2},
};

/* C0 and C1 controls, line separators, and the marks that reorder the rest of a line. */
static bool steers_terminal(uint32_t code_point)
{
    return code_point < 0x20 || (code_point >= 0x7f && code_point <= 0x9f) ||
           (code_point >= 0x2028 && code_point <= 0x202e) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

struct character character_at(const char *text)
{
    static const uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const struct character malformed = {0};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return (struct character){bytes[0], 1, !steers_terminal(bytes[0])};
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return malformed;
    uint8_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return malformed;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = value >= 0xd800 && value <= 0xdfff;
    if (value < least_of_length[length] || value > 0x10ffff || surrogate)
        return malformed;
    return (struct character){value, length, !steers_terminal(value)};
}

int character_columns(struct character character)
{
    for (size_t i = 0; i < COUNT_OF(widths) && character.code_point >= widths[i].first; i++)
        if (character.code_point <= widths[i].last)
            return widths[i].columns;
    return 1;
}
