#include "report/top/canvas.h"

#include "report/launch/library.h"
#include "stats/text/character.h"
#include "stats/text/paragraph.h"
#include "stats/text/style.h"

#include <curses.h>
#include <locale.h>
#include <unistd.h>
#include <wchar.h>

enum { DEFAULT_COLOUR = -1, ESCAPE_DELAY_MS = 50, LINE_BYTES = 4096 };

static const struct {
    attr_t attributes;
    short colour;
} looks[LOOK_COUNT] = {
    [LOOK_PLAIN] = {A_NORMAL, DEFAULT_COLOUR},  [LOOK_STRONG] = {A_BOLD, DEFAULT_COLOUR},
    [LOOK_FAINT] = {A_DIM, DEFAULT_COLOUR},     [LOOK_BAR] = {A_REVERSE, DEFAULT_COLOUR},
    [LOOK_CHOSEN] = {A_REVERSE, COLOR_CYAN},    [LOOK_HEAP] = {A_NORMAL, COLOR_CYAN},
    [LOOK_IN_HEAP] = {A_REVERSE, COLOR_CYAN},   [LOOK_RSS] = {A_NORMAL, COLOR_MAGENTA},
    [LOOK_WARNING] = {A_NORMAL, COLOR_YELLOW},  [LOOK_GROWING] = {A_BOLD, COLOR_RED},
    [LOOK_SHRINKING] = {A_NORMAL, COLOR_GREEN},
};

static SCREEN *terminal;
static struct text_style style;

/* The archive's ncurses names its folders in another way than the system's, and so has its own. */
static void find_terminals(void)
{
    g_autofree char *own = library_find("heaptally/terminfo", NULL);
    if (!own)
        return;
    g_autofree char *folders = g_strjoin(":", own, g_getenv("TERMINFO_DIRS"), NULL);
    g_setenv("TERMINFO_DIRS", folders, TRUE);
}

bool canvas_open(GError **error)
{
    setlocale(LC_CTYPE, "");
    find_terminals();
    terminal = newterm(NULL, stdout, stdin);
    if (!terminal)
        return fail(error, "the terminal type '%s' is unknown here; try TERM=xterm, or --plain",
                    g_getenv("TERM"));
    style.unicode = g_get_charset(NULL);
    style.colour = text_style_for(STDOUT_FILENO, environ).colour && has_colors() &&
                   start_color() == OK && use_default_colors() == OK;
    for (int look = 1; look < LOOK_COUNT && style.colour; look++)
        init_pair((short)look, looks[look].colour, DEFAULT_COLOUR);
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    return true;
}

void canvas_close(void)
{
    endwin();
    delscreen(terminal);
}

/* Naming call sites shows its progress on the cursor's line, so that is the last one, and it is
 * always drawn afresh. */
void canvas_show(void)
{
    wredrawln(stdscr, LINES - 1, 1);
    move(LINES - 1, 0);
    refresh();
}

const char *glyph(const char *unicode, const char *ascii)
{
    return style.unicode ? unicode : ascii;
}

const char *glyph_filled(int64_t eighths)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const plain[] = {" ", "_", "_", "_", "=", "=", "=", "#", "#"};
    return glyph(blocks[eighths], plain[eighths]);
}

struct pen pen_at(int row, int column)
{
    return (struct pen){row, column, COLS};
}

/* Widths here are the terminal's own, so that nothing wraps whatever the name. */
void pen_write(struct pen *pen, enum look look, const char *text)
{
    if (pen->column >= pen->end || move(pen->row, pen->column) == ERR)
        return;
    char shown[LINE_BYTES];
    struct writer out = writer_to_text(shown, sizeof shown);
    write_clipped(&out, text, pen->end - pen->column);
    attr_set(looks[look].attributes, (short)(style.colour ? look : 0), NULL);
    struct character next;
    for (const char *at = shown; (next = character_at(at)).printable; at += next.bytes) {
        wchar_t character = wcwidth((wchar_t)next.code_point) < 0 ? L'?' : (wchar_t)next.code_point;
        if (pen->column + wcwidth(character) > pen->end)
            return;
        addnwstr(&character, 1);
        pen->column += wcwidth(character);
    }
}

void pen_format(struct pen *pen, enum look look, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    pen_write(pen, look, text);
}

void pen_write_right(struct pen *pen, enum look look, const char *text)
{
    int start = pen->end - text_columns(text);
    if (start < pen->column)
        return;
    pen->column = start;
    pen_write(pen, look, text);
}

void pen_fill(struct pen pen, enum look look, const char *character)
{
    for (int left = pen.end - pen.column; left > 0; left--)
        pen_write(&pen, look, character);
}
