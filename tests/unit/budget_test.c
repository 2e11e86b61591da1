#include "report/check/budget.h"
#include "tests/support/test.h"

/* Each limit as "LINE KIND 'NAME' KEY LIMIT", or the error. */
static char *reading_of(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) budget = budget_parse(text, strlen(text), &error);
    if (!budget)
        return textf("%s", error->message);
    char *reading = textf("%s", "");
    for (guint i = 0; i < budget->len; i++) {
        const struct budget_line *line = &g_array_index(budget, struct budget_line, i);
        reading = textf("%s%d %s '%s' %s %ld;", reading, line->line, scope_kind_words[line->kind],
                        line->name, metric_rows[line->metric].key, line->limit);
    }
    return reading;
}

static const char *const spellings[] = {
    "[phase parse]\npeak = 64M\n",
    "\xef\xbb\xbf[phase parse]\r\npeak = 64M\r\n",
    "[phase parse]\rpeak = 64M",
    "  [ PHASE  parse ] ; why\n\tPeak-Bytes:64 mib # agreed\n\n# the end",
    "[Phase: \"parse\"]\npeak bytes = \"67,108,864\";so",
    "[phase.parse]\npeak_bytes=0.0625 GiB",
};

TEST_EACH(a_limit_reads_the_same_however_it_is_typed_or_saved, spellings)
{
    ck_assert_str_eq(reading_of(spellings[_i]), "2 phase 'parse' peak_bytes 67108864;");
}

TEST(limits_before_any_heading_are_the_commands)
{
    ck_assert_str_eq(reading_of("allocations = 1,500\n  live = 0\n[program cc1]\nlost = 1kB\n"
                                "[task get]\nallocated = 2k\n[command]\npeak = 1.5 GiB"),
                     "1 command '' allocations 1500;2 command '' live_bytes 0;"
                     "4 program 'cc1' lost_bytes 1000;6 task 'get' allocated_bytes 2048;"
                     "8 command '' peak_bytes 1610612736;");
}

TEST(a_name_may_be_long_and_hold_anything)
{
    const char *long_name = keep(g_strnfill(127, 'n'));
    assert_contains(reading_of(textf("[phase %s]\npeak=1", long_name)), textf("'%s'", long_name));
    assert_contains(reading_of("[task GET /a[0] #1]\npeak=1"), "'GET /a[0] #1'");
    assert_contains(reading_of("[task \" \\\"] ; x\\x0a\"] # \"y\"]\npeak=1"), "' \"] ; x\\x0a'");
}

TEST(a_comment_may_be_long_and_in_any_encoding)
{
    const char *filler = keep(g_strnfill(500, 'c'));
    ck_assert_str_eq(reading_of(textf("# %s \xe9\npeak = 1 ; %s", filler, filler)),
                     "2 command '' peak_bytes 1;");
}

static const struct {
    const char *text;
    const char *error;
} mistakes[] = {
    {"\npeek = 1M", "line 2: 'peek' is not a metric; did you mean 'peak'?"},
    {"rss = 1M",
     "line 1: 'rss' is not one of the metrics peak, allocations, allocated, live, lost"},
    {"peak = 1,5M", "line 1: '1,5M' is ambiguous"},
    {"allocations = 1.500", "line 1: '1.500' is ambiguous"},
    {"peak =", "line 1: '' is not a number"},
    {"peak # = 1", "line 1: 'peak' is not a limit"},
    {"peak = -1", "line 1: '-1' is negative"},
    {"peak = 1\npeak 2\npeek = 3", "line 2: 'peak 2' is not a limit"},
    {"peak = 1\n[command]\npeak_bytes = 2", "line 3: line 1 has set 'peak_bytes' already"},
    {"[parse]\npeak = 1", "line 1: [parse] is not [command], [program NAME], [phase NAME] or"},
    {"[phase]\npeak = 1", "line 1: [phase] is not"},
    {"[phase a\npeak = 1", "line 1: [phase a is not"},
    {"[phase a]\nlost = 0", "line 2: lost bytes can be limited only for the command or a program"},
    {"[phase caf\xe9]\npeak = 1", "line 1: this is not UTF-8"},
    {"peak = 1\n<<<<<<< HEAD\n", "line 2: a merge conflict is not resolved"},
    {"# peak = 1\n[phase a]\n", "it sets no limit"},
    {"", "it sets no limit"},
};

TEST_EACH(a_mistake_is_named_with_its_line, mistakes)
{
    assert_contains(reading_of(mistakes[_i].text), mistakes[_i].error);
}

TEST(utf16_is_refused_with_the_remedy)
{
    static const char text[] = "\xff\xfep\0e\0a\0k\0";
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(budget_parse(text, sizeof text - 1, &error));
    assert_contains(error->message, "save it as UTF-8");
}

TEST(letter_case_matters_only_between_names_that_differ_in_it)
{
    g_autoptr(Figures) figures = figures_new();
    const struct scope *parse = figures_scope(figures, SCOPE_PHASE, "parse");
    const struct budget_line line = {SCOPE_PHASE, textf("Parse"), .heading_line = 7};
    ck_assert_ptr_eq(budget_scope(&line, figures, NULL), parse);
    figures_scope(figures, SCOPE_PHASE, "PARSE");
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(budget_scope(&line, figures, &error));
    ck_assert_str_eq(error->message, "line 7: phase \"Parse\" never ran; did you mean \"parse\"?");
}
