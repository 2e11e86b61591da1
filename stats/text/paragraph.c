#include "stats/text/paragraph.h"

#include "stats/text/character.h"

#define ELLIPSIS "..."
enum { ELLIPSIS_COLUMNS = sizeof ELLIPSIS - 1, ESCAPE_COLUMNS = sizeof "\\xNN" - 1 };

/* The start of a text that fits in some columns. */
struct fit {
    const char *end;
    int columns;
};

static struct fit fit_of(const char *text, int columns)
{
    struct fit fit = {text, 0};
    while (*fit.end) {
        struct character character = character_at(fit.end);
        int width = character.printable ? character_columns(character) : ESCAPE_COLUMNS;
        if (width > columns - fit.columns)
            break;
        fit.columns += width;
        fit.end += character.printable ? character.bytes : 1;
    }
    return fit;
}

static void write_up_to(struct writer *out, const char *text, const char *end)
{
    while (text < end)
        text = write_escaped_character(out, text);
}

int text_columns(const char *text)
{
    return text ? fit_of(text, INT32_MAX).columns : 0;
}

int write_clipped(struct writer *out, const char *text, int columns)
{
    if (!text)
        return 0;
    struct fit fit = fit_of(text, columns);
    if (!*fit.end) {
        write_escaped(out, text);
        return fit.columns;
    }
    fit = fit_of(text, columns - ELLIPSIS_COLUMNS);
    write_up_to(out, text, fit.end);
    write_text(out, ELLIPSIS);
    return fit.columns + ELLIPSIS_COLUMNS;
}

/* After the last whole word that fits, or in the middle of one that fills the line. A number
 * stays with its unit. */
static const char *line_end(const char *text, int columns)
{
    const char *end = fit_of(text, columns).end;
    for (const char *space = end; *end && space > text; space--)
        if (*space == ' ' && (space[-1] < '0' || space[-1] > '9'))
            return space;
    return end;
}

void write_paragraph(struct writer *out, const char *label, int indent, const char *text)
{
    text = text ? text : "";
    do {
        const char *end = line_end(text, SCREEN_COLUMNS - indent);
        write_format(out, "%-*s", indent, label);
        write_up_to(out, text, end);
        write_text(out, "\n");
        text = end + strspn(end, " ");
        label = "";
    } while (*text);
}

static bool needs_escapes(const char *text)
{
    while (character_at(text).printable)
        text += character_at(text).bytes;
    return *text != '\0';
}

void write_shell_word(struct writer *out, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "_-+./,:@%=";
    text = text ? text : "";
    if (*text && !text[strspn(text, plain)]) {
        write_text(out, text);
        return;
    }
    /* Only $'...' reads \xNN back. */
    bool dollar = needs_escapes(text);
    write_text(out, dollar ? "$'" : "'");
    while (*text) {
        if (dollar && strchr("'\\", *text))
            write_text(out, "\\");
        else if (*text == '\'')
            write_text(out, "'\\'"); /* and the quote itself opens the next part */
        text = write_escaped_character(out, text);
    }
    write_text(out, "'");
}
