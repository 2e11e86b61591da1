#include "report/output/paragraph.h"

#include <string.h>

#define ELLIPSIS "..."
enum { ELLIPSIS_COLUMNS = sizeof ELLIPSIS - 1, LONGEST_ESCAPE_BYTES = 16 };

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

/* One character, as it will be shown. */
struct glyph {
    char shown[LONGEST_ESCAPE_BYTES];
    size_t source_bytes;
    int columns;
    bool escaped;
};

static struct glyph glyph_at(const char *text)
{
    uint32_t code_point;
    size_t length = utf8_decode(text, &code_point);
    struct glyph glyph = {.source_bytes = length ? length : 1, .columns = 1};
    char source[sizeof(uint32_t) + 1] = {0};
    memcpy(source, text, glyph.source_bytes);
    struct writer out = writer_to_text(glyph.shown, sizeof glyph.shown);
    write_escaped(&out, source);
    glyph.escaped = out.used != glyph.source_bytes;
    for (size_t i = 0; i < COUNT_OF(widths) && code_point >= widths[i].first; i++)
        if (code_point <= widths[i].last)
            glyph.columns = widths[i].columns;
    if (glyph.escaped)
        glyph.columns = (int)out.used;
    return glyph;
}

/* Takes characters from `*text` up to `end` while they fit, and returns their columns. With `out`
 * it writes them too. */
static int take(struct writer *out, const char **text, const char *end, int columns)
{
    int used = 0;
    while (*text < end) {
        struct glyph glyph = glyph_at(*text);
        if (glyph.columns > columns - used)
            break;
        if (out)
            write_text(out, glyph.shown);
        used += glyph.columns;
        *text += glyph.source_bytes;
    }
    return used;
}

int text_columns(const char *text)
{
    return text ? take(NULL, &text, text + strlen(text), INT32_MAX) : 0;
}

int write_clipped(struct writer *out, const char *text, int columns)
{
    if (!text)
        return 0;
    const char *end = text + strlen(text);
    const char *fitting = text;
    take(NULL, &fitting, end, columns);
    if (fitting == end)
        return take(out, &text, end, columns);
    int used = take(out, &text, end, columns - ELLIPSIS_COLUMNS);
    write_text(out, ELLIPSIS);
    return used + ELLIPSIS_COLUMNS;
}

/* After the last whole word that fits, or in the middle of one that fills the line. A number
 * stays with its unit. */
static const char *line_end(const char *text, const char *end, int columns)
{
    const char *fitting = text;
    take(NULL, &fitting, end, columns);
    for (const char *space = fitting; fitting < end && space > text; space--)
        if (*space == ' ' && (space[-1] < '0' || space[-1] > '9'))
            return space;
    return fitting;
}

void write_paragraph(struct writer *out, const char *label, int indent, const char *text)
{
    text = text ? text : "";
    const char *end = text + strlen(text);
    int columns = SCREEN_COLUMNS - indent;
    do {
        write_format(out, "%-*s", indent, label);
        take(out, &text, line_end(text, end, columns), columns);
        write_text(out, "\n");
        text += strspn(text, " ");
        label = "";
    } while (text < end);
}

static bool needs_escapes(const char *text)
{
    for (; *text; text += glyph_at(text).source_bytes)
        if (glyph_at(text).escaped)
            return true;
    return false;
}

void write_shell_word(struct writer *out, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "_-+./,:@%=";
    if (text && *text && !text[strspn(text, plain)]) {
        write_text(out, text);
        return;
    }
    /* Only $'...' reads \xNN back. */
    bool dollar = text && needs_escapes(text);
    write_text(out, dollar ? "$'" : "'");
    for (; text && *text; text += glyph_at(text).source_bytes) {
        if (*text == '\'')
            write_text(out, dollar ? "\\'" : "'\\''");
        else
            write_text(out, dollar && *text == '\\' ? "\\\\" : glyph_at(text).shown);
    }
    write_text(out, "'");
}
