#include "stats/text/graph.h"
#include "stats/text/paragraph.h"
#include "stats/text/units.h"
#include "tests/support/test.h"

#include <pty.h>

static const struct {
    struct figure (*format)(int64_t);
    int64_t value;
    const char *text;
} figures[] = {
    {as_bytes, 0, "0 B"},
    {as_bytes, 999, "999 B"},
    {as_bytes, 1000, "0.98 KiB"},
    {as_bytes, 10234, "9.99 KiB"},
    {as_bytes, 10239, "10.0 KiB"},
    {as_bytes, MIB - 1, "1.00 MiB"},
    {as_bytes, 118 * GIB, "118 GiB"},
    {as_bytes, INT64_MIN, "-8.00 EiB"},
    {as_bytes_change, 1536, "+1.50 KiB"},
    {as_bytes_change, 0, "0 B"},
    {as_count, -123456, "-123,456"},
    {as_count, 1234567, "1,234,567"},
    {as_short_count, 12345678901, "12.3 G"},
    {as_duration, 999999, "1.00 ms"},
    {as_duration, 725 * SECOND_NS, "12m 05s"},
    {as_duration, 180000 * SECOND_NS, "2d 02h"},
};

TEST_EACH(figures_have_three_digits_and_a_unit, figures)
{
    struct figure figure = figures[_i].format(figures[_i].value);
    ck_assert_str_eq(figure.text, figures[_i].text);
}

TEST(a_share_never_rounds_to_nothing_or_to_all)
{
    ck_assert_str_eq(textf("%s %s %s %s", as_share(1, 1000).text, as_share(999, 1000).text,
                           as_share(5, 5).text, as_share(0, 5).text),
                     "<1% >99% 100% 0%");
}

static char text[256];

static const struct {
    const char *name;
    const char *shown;
    int columns;
} clips[] = {
    {"12345678", "12345678", 8},    {"123456789", "12345...", 8},
    {"日本語の名前", "日本...", 7}, {"cafe\xcc\x81", "cafe\xcc\x81", 4},
    {"a\033\033", "a\\x1b...", 8},  {"\xff", "\\xff", 4},
};

TEST_EACH(a_name_is_cut_by_columns_between_characters, clips)
{
    struct writer out = writer_to_text(text, sizeof text);
    ck_assert_int_eq(write_clipped(&out, clips[_i].name, 8), clips[_i].columns);
    ck_assert_str_eq(text, clips[_i].shown);
}

TEST(wrapping_keeps_a_number_with_its_unit)
{
    struct writer out = writer_to_text(text, sizeof text);
    write_paragraph(&out, "Label", 68, "a peak 8.53 MiB");
    ck_assert_str_eq(text, textf("%-68sa peak\n%68s8.53 MiB\n", "Label", ""));
}

static const char *const words[] = {"plain/path.json",   "a b",          "it's", "$(false) `x` *",
                                    "line\nbreak's \\n", "\xff\033[0m1", "",     "日本"};

TEST_EACH(a_shell_reads_a_quoted_word_back, words)
{
    struct writer out = writer_to_text(text, sizeof text);
    write_shell_word(&out, words[_i]);
    ck_assert(!strpbrk(text, "\n\033"));
    ck_assert_str_eq(RUN("bash", "-c", textf("printf '[%%s]' %s", text))->out,
                     textf("[%s]", words[_i]));
}

TEST(a_brief_peak_is_drawn_where_it_happened)
{
    struct timeline_point points[] = {{.time_ns = 5, .live_bytes = 10, .peak_bytes = 10},
                                      {.time_ns = 100, .live_bytes = 10, .peak_bytes = 80}};
    const struct process process = {.duration_ns = 100,
                                    .totals = {.peak_bytes = 80, .peak_time_ns = 35},
                                    .timeline = {points, 2}};
    int64_t values[10];
    footprint_columns(&process, values, COUNT_OF(values));
    struct writer out = writer_to_text(text, sizeof text);
    write_sparkline(&out, values, COUNT_OF(values), 80);
    ck_assert_str_eq(text, "...#......");
}

static bool has_colour(int fd, const char *const *environment)
{
    return text_style_for(fd, (char *const *)environment).colour;
}

TEST(colour_needs_a_terminal_that_wants_it)
{
    int master;
    int terminal;
    int pipe_ends[2];
    ck_assert(openpty(&master, &terminal, NULL, NULL, NULL) == 0 && pipe(pipe_ends) == 0);
    ck_assert(has_colour(terminal, ARGS("TERM=xterm", "NO_COLOR=")));
    ck_assert(!has_colour(terminal, ARGS("TERM=xterm", "NO_COLOR=1")));
    ck_assert(!has_colour(terminal, ARGS("TERM=dumb")));
    ck_assert(!has_colour(pipe_ends[1], ARGS("TERM=xterm")));
}

static const struct {
    const char *format;
    int status;
} conversions[] = {
    {"%-*s %02ld%% %zu %c; \\\"%04x", 0},
    {"%s %f", 1},
    {"%5.2s", 1},
    {"%lld", 1},
    {"%+d", 1},
    {"%s\"\n\"%X", 1},
};

TEST_EACH(a_conversion_that_write_format_lacks_fails_the_build, conversions)
{
    file_put("a.c", textf("write_format(out,\n\"%s\", '\"', a %% b);\nprintf(\"%%f\");",
                          conversions[_i].format));
    assert_status(RUN(SOURCE("scripts/check-formats"), "."), conversions[_i].status);
}
