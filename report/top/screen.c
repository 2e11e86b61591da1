#include "report/top/top.h"

#include "report/top/list_view.h"
#include "report/top/process_view.h"
#include "stats/host/clock.h"

#include <curses.h>
#include <unistd.h>

/* However large the records, reading them takes at most this fraction of a core. */
enum { REST_PER_WORK = 10 };
enum { KEY_ESCAPE = 27, KEY_CONTROL_L = 12 };

struct top {
    struct list_view *list;
    struct process_view *process; /* NULL while the list is shown */
    int64_t interval_us;
    int64_t due_us;
    char *message; /* stands in place of the hints until the next key */
    bool frozen;
    bool helping;
    bool done;
};

enum { KEY_COLUMNS = 18 };

struct key_words {
    const char *keys;
    const char *meaning;
};

static const struct key_words help[] = {
    {"1-7, Tab, arrows", "Show the table with that number, or the next"},
    {"Up, Down, j, k", "Choose a row; also PgUp, PgDn, Home and End"},
    {"<, >", "Sort by the column to the left or right"},
    {"g, r", "Sort by growth; reverse the order"},
    {"G", "Show the sites that keep rising"},
    {"m, M", "Show the sites of the next lower peak, or the one before"},
    {"P", "Show the sites that pin free memory, and back"},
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
    {"q", "quit"},
    {"?", "help"},
    {"Tab", "table"},
    {"<>", "sort"},
    {"m", "peak"},
    {"s", "snapshot"},
    {"Space", "pause"},
    {"Esc", "list"},
    {"z", "zoom"},
    {"P", "pinners"},
    {0},
};

static void draw_help(struct band band)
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

/* As many of the view's keys as fit on one line. */
static void draw_hints(struct pen *pen, bool on_list)
{
    for (const struct key_words *hint = on_list ? list_hints : process_hints; hint->keys; hint++) {
        if (pen->column + (int)(strlen(hint->keys) + strlen(hint->meaning)) + 1 > pen->end)
            return;
        pen_write(pen, LOOK_STRONG, hint->keys);
        pen_format(pen, LOOK_FAINT, " %s", hint->meaning);
        pen->column += 2;
    }
}

static void read_view(struct top *top)
{
    int64_t started_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    if (top->process)
        process_view_read(top->process);
    else
        list_view_read(top->list);
    int64_t work_us = (clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - started_ns) / MICROSECOND_NS;
    top->due_us = g_get_monotonic_time() + larger(top->interval_us, REST_PER_WORK * work_us);
}

static void draw_foot(const struct top *top)
{
    struct pen pen = pen_at(LINES - 1, 0);
    pen_fill(pen, LOOK_PLAIN, " ");
    if (top->frozen)
        pen_write(&pen, LOOK_CHOSEN, " PAUSED ");
    pen.column++;
    if (top->message)
        pen_write(&pen, LOOK_WARNING, top->message);
    else
        draw_hints(&pen, !top->process);
}

static void draw(struct top *top)
{
    enum { LEAST_ROWS_FOR_FOOT = 4 };
    struct band band = {0, LINES - 1};
    erase();
    if (top->helping)
        draw_help(band);
    else if (top->process)
        process_view_draw(top->process, band);
    else
        list_view_draw(top->list, band);
    if (LINES >= LEAST_ROWS_FOR_FOOT && !top->helping)
        draw_foot(top);
    canvas_show();
}

static bool open_process(struct top *top, const struct found_record *record, GError **error)
{
    top->process = process_view_open(record, error);
    top->due_us = g_get_monotonic_time() + top->interval_us;
    top->frozen = false;
    return top->process != NULL;
}

static void press_on_list(struct top *top, int key)
{
    const struct found_record *chosen = list_view_chosen(top->list);
    g_autoptr(GError) error = NULL;
    if (key != '\n' && key != KEY_ENTER)
        list_view_press(top->list, key);
    else if (chosen && !open_process(top, chosen, &error))
        top->message = g_strdup(error->message);
}

static void press_on_process(struct top *top, int key)
{
    if (key == KEY_ESCAPE || key == KEY_BACKSPACE) {
        g_clear_pointer(&top->process, process_view_close);
        top->frozen = false;
        read_view(top);
    } else if (key == 's') {
        top->message = process_view_snapshot(top->process);
    } else if (process_view_press(top->process, key)) {
        read_view(top);
    }
}

static void press(struct top *top, int key)
{
    g_clear_pointer(&top->message, g_free);
    if (top->helping)
        top->helping = false;
    else if (key == 'q' || key == 'Q')
        top->done = true;
    else if (key == '?' || key == 'h' || key == KEY_F(1))
        top->helping = true;
    else if (key == ' ' || key == 'p')
        top->frozen = !top->frozen;
    else if (key == KEY_CONTROL_L)
        clearok(curscr, TRUE);
    else if (top->process)
        press_on_process(top, key);
    else
        press_on_list(top, key);
}

static void take_turn(struct top *top)
{
    if (!top->frozen && g_get_monotonic_time() >= top->due_us)
        read_view(top);
    draw(top);
    int64_t wait_us = top->frozen ? top->interval_us : top->due_us - g_get_monotonic_time();
    timeout((int)(larger(wait_us, 0) / G_TIME_SPAN_MILLISECOND + 1));
    int key = getch();
    if (key == ERR)
        top->done = !isatty(STDIN_FILENO); /* it was hung up, and SIGHUP is ignored */
    else if (key != KEY_RESIZE)
        press(top, key);
}

bool screen_run(const struct found_record *record, int64_t interval_us, GError **error)
{
    struct top top = {.list = list_view_open(), .interval_us = interval_us};
    bool opened = (!record || open_process(&top, record, error)) && canvas_open(error);
    if (opened) {
        while (!top.done)
            take_turn(&top);
        canvas_close();
    }
    g_clear_pointer(&top.process, process_view_close);
    list_view_close(top.list);
    g_free(top.message);
    return opened;
}
