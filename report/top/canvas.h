/* Drawing on the terminal. Any text may be the user's, and whatever does not fit is cut off. */
#pragma once

#include "report/errors.h"

enum look {
    LOOK_PLAIN,
    LOOK_STRONG,
    LOOK_FAINT,
    LOOK_BAR,
    LOOK_CHOSEN,
    LOOK_HEAP,
    LOOK_IN_HEAP,
    LOOK_RSS,
    LOOK_WARNING,
    LOOK_GROWING,
    LOOK_SHRINKING,
    LOOK_COUNT
};

/* Rows of the screen, at its full width. */
struct band {
    int row;
    int rows;
};

/* Writes along one row, up to but not including the column `end`. */
struct pen {
    int row;
    int column;
    int end;
};

bool canvas_open(GError **error);
void canvas_close(void);

/* Shows what was drawn. */
void canvas_show(void);

/* Picks what the terminal's character set can show. */
const char *glyph(const char *unicode, const char *ascii);

/* A cell filled to this many eighths, from 0 to 8. */
const char *glyph_filled(int64_t eighths);

struct pen pen_at(int row, int column);
void pen_write(struct pen *pen, enum look look, const char *text);
G_GNUC_PRINTF(3, 4) void pen_format(struct pen *pen, enum look look, const char *format, ...);

/* Writes the text so that it ends at the pen's end, if it fits whole. */
void pen_write_right(struct pen *pen, enum look look, const char *text);

/* Repeats one character to the pen's end, and leaves the pen where it was. */
void pen_fill(struct pen pen, enum look look, const char *character);
