#include "report/top/keys.h"

enum { KEY_COLUMNS = 18 };

struct key_words {
    const char *keys;
    const char *meaning;
};

static const struct key_words help[] = {
    {"1-6, Tab, arrows", "Show phases, arenas, tags, sites, epochs or tasks"},
    {"Up, Down, j, k", "Choose a row; also PgUp, PgDn, Home and End"},
    {"<, >", "Sort by the column to the left or right"},
    {"g", "Sort by growth"},
    {"r", "Reverse the order"},
    {"0", "Count growth from now"},
    {"z", "Zoom the chart to the latest readings, and back"},
    {"Space, p", "Pause the display; the process goes on"},
    {"s", "Save a snapshot, which closes the epoch"},
    {"Enter, Esc", "Open the chosen process; go back to the list"},
    {"q", "Quit"},
    {"", ""},
    {"Live", "Bytes that were allocated there and are not yet freed"},
    {"Growth", "The change in live bytes since you began to look"},
    {"At peak", "Its share of the process's peak"},
    {"Trend", "Live bytes in the last eight readings"},
    {"~", "An estimate from sampled stacks; other figures are exact"},
};

static const struct key_words list_hints[] = {
    {"q", "quit"}, {"?", "help"}, {"Enter", "open"}, {"<>", "sort"}, {"Space", "pause"}, {0},
};

static const struct key_words process_hints[] = {
    {"q", "quit"},      {"?", "help"},   {"Tab", "table"},
    {"<>", "sort"},     {"z", "zoom"},   {"s", "snapshot"},
    {"Space", "pause"}, {"Esc", "list"}, {0},
};

void keys_draw_help(struct band band)
{
    struct pen pen = pen_at(band.row, 0);
    pen_fill(pen, LOOK_BAR, " ");
    pen_write(&pen, LOOK_BAR, " heaptally top: any key goes back");
    int first = band.rows > (int)COUNT_OF(help) + 1 ? 2 : 1;
    for (int i = 0; i < (int)COUNT_OF(help) && first + i < band.rows; i++) {
        pen = pen_at(band.row + first + i, 1);
        pen_format(&pen, LOOK_STRONG, "%-*s", KEY_COLUMNS, help[i].keys);
        pen_write(&pen, LOOK_PLAIN, help[i].meaning);
    }
}

void keys_draw_hints(struct pen *pen, bool on_list)
{
    for (const struct key_words *hint = on_list ? list_hints : process_hints; hint->keys; hint++) {
        if (pen->column + (int)(strlen(hint->keys) + strlen(hint->meaning)) + 1 > pen->end)
            return;
        pen_write(pen, LOOK_STRONG, hint->keys);
        pen_format(pen, LOOK_FAINT, " %s", hint->meaning);
        pen->column += 2;
    }
}
