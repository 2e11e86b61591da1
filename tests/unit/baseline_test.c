#include "report/check/baseline.h"
#include "tests/support/test.h"

#define FIXTURE SOURCE("tests/fixtures/server.v1.heap")

static struct figures *parsed(const char *text)
{
    g_autoptr(GError) error = NULL;
    struct figures *figures = baseline_parse(text, strlen(text), &error);
    ck_assert_msg(figures, "%s", error ? error->message : "");
    return figures;
}

static char *fixture_with(const char *old, const char *new)
{
    GString *text = g_string_new(file_text(FIXTURE));
    ck_assert_uint_gt(g_string_replace(text, old, new, 0), 0);
    return keep(g_string_free(text, FALSE));
}

TEST(version_1_with_mapped_memory_opens_whole)
{
    const char *saved = file_text(SOURCE("tests/fixtures/mapped.v1.heap"));
    g_autoptr(Figures) figures = parsed(saved);
    ck_assert_str_eq(keep(baseline_text(figures)), saved);
    const struct scope *command = figures_find(figures, SCOPE_COMMAND, "");
    ck_assert_int_eq(command->of[METRIC_MAPPED_PEAK].high, 262144);
    ck_assert_int_eq(command->of[METRIC_OWN_RSS].high, 778240);
    const int64_t *stacks = g_tree_lookup(command->functions, "thread stacks");
    ck_assert_int_eq(stacks[METRIC_OWN_RSS], 28672);
    ck_assert_int_eq(figures_find(figures, SCOPE_PHASE, "render")->of[METRIC_PEAK].high, 90000);
}

TEST(version_1_opens)
{
    g_autoptr(Figures) figures = parsed(file_text(FIXTURE));
    ck_assert(figures->has[METRIC_LOST]);
    const struct scope *command = figures_find(figures, SCOPE_COMMAND, "");
    ck_assert_int_eq(command->of[METRIC_PEAK].low, 3000000);
    ck_assert_int_eq(command->of[METRIC_PEAK].high, 5200000);
    ck_assert_int_eq(command->of[METRIC_LOST].high, 48);
    const int64_t *cache = g_tree_lookup(command->functions, "Cache::operator[]");
    ck_assert_int_eq(cache[METRIC_ALLOCATED], 9000000);
    ck_assert_ptr_nonnull(figures_find(figures, SCOPE_PHASE, "warm \"up\"\\x0a"));
    ck_assert_int_eq(figures_find(figures, SCOPE_TASK, "GET /")->of[METRIC_PEAK].low, 4096);
}

TEST(a_baseline_saved_on_windows_reads_the_same)
{
    g_autoptr(Figures) figures = parsed(textf("\xef\xbb\xbf%s", fixture_with("\n", " \r\n")));
    ck_assert_str_eq(keep(baseline_text(figures)), file_text(FIXTURE));
}

static const char *const names[] = {
    "",         " padded ",
    "\"",       "\\",
    "\\\"",     "\\\\x",
    "a\"] # b", "two\nlines\r",
    "a = 1",    "<<<<<<<",
    "x\xff|",   "\\x22",
    "; #[",     "caf\xc3\xa9\xc2\xa0",
};

TEST_EACH(any_name_comes_back_as_it_was_written, names)
{
    const char *name = keep(printable(names[_i]));
    g_autoptr(Figures) figures = figures_new();
    figures_scope(figures, SCOPE_COMMAND, "");
    scope_function(figures_scope(figures, SCOPE_PHASE, name), name)[METRIC_LIVE] = 7;
    g_autoptr(Figures) again = parsed(keep(baseline_text(figures)));
    struct scope *phase = figures_find(again, SCOPE_PHASE, name);
    ck_assert_ptr_nonnull(phase);
    ck_assert_int_eq(scope_function(phase, name)[METRIC_LIVE], 7);
}

static const struct {
    const char *old;
    const char *new;
    const char *error;
} damages[] = {
    {"baseline 1", "baseline 2", "line 1: the baseline has version 2"},
    {"heaptally-baseline 1", "{}", "line 1: this is not a heaptally baseline"},
    {"\n[task", "\n<<<<<<< HEAD\n[task", "line 27: a merge conflict is not resolved"},
    {"allocations = 20000\n", "", "phase \"warm \"up\"\\x0a\" has ended without its allocations"},
    {"7000000\nlive_bytes = 0\n", "7", "line 30: task \"GET /\" has ended without its live_bytes"},
    {"= 4096", "= 4k", "line 28: 'peak_bytes = 4k' is not a line of a baseline"},
    {"= 4096", "= 9..8", "line 28: the range runs backwards"},
    {"= 4096", "= 9223372036854775807", "line 28: 9223372036854775807 is too large"},
    {"= 4096", "= 1\nlost_bytes = 1", "line 29: lost_bytes is there twice, or out of place"},
    {"[task \"GET /\"]", "[program server]", "line 27: [program server] is there twice"},
    {"[command]", "[program a]", "line 4: [command] must come first"},
};

TEST_EACH(damage_is_named_with_its_line, damages)
{
    const char *text = fixture_with(damages[_i].old, damages[_i].new);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(baseline_parse(text, strlen(text), &error));
    assert_contains(error->message, damages[_i].error);
}

static const struct {
    const char *text;
    bool is_baseline;
} openings[] = {
    {"", true},
    {"\xef\xbb\xbf# why\r\n\r\n heaptally-baseline 1 \r\ndamage", true},
    {"<<<<<<< ours\nheaptally-baseline 1\n", true},
    {"# Notes\n\nOurs begins:\n\nheaptally-baseline 1\n", false},
    {"# heaptally-baseline 1\npeak = 1M\n", false},
};

TEST_EACH(a_file_that_only_quotes_a_baseline_is_not_one, openings)
{
    const char *text = openings[_i].text;
    ck_assert_int_eq(baseline_recognise(text, strlen(text)), openings[_i].is_baseline);
}

/* The baseline that results when the fixture's program is recorded again, with one difference. */
static char *rerecorded(const char *old_text, const char *new_text)
{
    g_autoptr(Figures) old = parsed(file_text(FIXTURE));
    g_autoptr(Figures) seen = parsed(fixture_with(old_text, new_text));
    FOR_EACH_SCOPE (scope, seen)
        scope->processes = 1;
    struct tolerances tolerances = tolerances_default();
    baseline_stabilize(seen, old, &tolerances);
    return keep(baseline_text(seen));
}

static const struct {
    const char *old;
    const char *new;
    bool is_news;
} rerecordings[] = {
    {"3000000..5200000", "3500000..4000000", false},
    {"3000000..5200000", "2900000..5400000", false},
    {"3000000..5200000", "3000000..6400000", true},
    {"3000000..5200000", "1000000..2000000", true},
    {"= 9100000", "= 9100040", false},
    {"= 9100000", "= 9150000", true},
    {"= 5100000", "= 3700000", false},
    {"Cache::", "Store::", true},
};

TEST_EACH(recording_again_changes_the_file_only_for_news, rerecordings)
{
    const char *old = rerecordings[_i].old;
    const char *new = rerecordings[_i].new;
    ck_assert_str_eq(rerecorded(old, new), fixture_with(old, rerecordings[_i].is_news ? new : old));
}

TEST(only_functions_with_a_hundredth_of_some_metric_are_listed)
{
    g_autoptr(Figures) figures = figures_new();
    struct scope *command = figures_scope(figures, SCOPE_COMMAND, "");
    command->of[METRIC_ALLOCATIONS] = (struct range){1000, 1000};
    scope_function(command, "large")[METRIC_ALLOCATIONS] = 985;
    scope_function(command, "listed")[METRIC_ALLOCATIONS] = 11;
    scope_function(command, "small")[METRIC_ALLOCATIONS] = 4;
    baseline_stabilize(figures, NULL, NULL);
    ck_assert_int_eq(g_tree_nnodes(command->functions), 2);
    ck_assert_int_eq(baseline_unlisted(command, METRIC_ALLOCATIONS), 4);
}
