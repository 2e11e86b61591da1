/* A metric is one row: see new_metric.mk. No code counts this one, so a run has none of it. */
#include "tests/support/browser.h"
#include "tests/support/test.h"

#define COMMAND BUILD_FOLDER "/tests/new_metric/heaptally"
#define OUTPUT(...) quiet_output(ARGS(COMMAND, __VA_ARGS__))
#define CHECK(...) RUN(COMMAND, "check", __VA_ARGS__, "--", PROGRAM("three_stages"))

/* One rank for each amount. */
static const char *profile_with(const char *path, const char *amounts)
{
    const char *edit = textf(".processes |= [.[0] as $one | [%s] | to_entries[] | $one * {rank: "
                             ".key, totals: {remaps: .value}}]",
                             amounts);
    file_put(path, assert_status(RUN("jq", edit, SOURCE("tests/fixtures/server.v1.json")), 0)->out);
    return path;
}

TEST(it_is_in_every_report_and_summed_over_processes)
{
    const char *one = profile_with("one.json", "1234");
    assert_contains(OUTPUT("report", "-f", "json", one), "\"remaps\": 1234,");
    assert_contains(OUTPUT("report", one), "Also       remaps: 1,234\n");
    assert_contains(OUTPUT("report", "-f", "prometheus", one), "# TYPE heaptally_remaps gauge\n");
    const char *fleet = OUTPUT("report", profile_with("fleet.json", "10, 30, 80"));
    assert_contains(fleet, "Also       remaps: 120\n");
    ck_assert(g_regex_match_simple("\nRemaps +10 +30 +80 +rank 2", fleet, 0, 0));
}

TEST(it_is_compared)
{
    const char *old = profile_with("old.json", "100");
    const char *new = profile_with("new.json", "100, 50");
    ck_assert(g_regex_match_simple("\nRemaps +100 +150 +\\+50 +\\+50.0%", OUTPUT("diff", old, new),
                                   0, 0));
    json_t *diff = parse_json(OUTPUT("diff", "-f", "json", old, new));
    ck_assert_int_eq(int_at(diff, "programs.0.remaps.change"), 50);
    OUTPUT("diff", "-o", "diff.html", "-f", "html", old, new);
    assert_contains(browser_value(browser_open("diff.html"), "texts('.tile')"),
                    "Remaps+50100 → 150");
}

TEST(it_has_a_tile_on_the_page)
{
    OUTPUT("report", "-o", "page.html", profile_with("two.json", "1000, 234"));
    struct browser *browser = browser_open("page.html");
    assert_contains(browser_value(browser, "texts('.tile')"), "Remaps1,234");
    browser_click(browser, "find('.processes button', 'server')");
    assert_contains(browser_value(browser, "texts('.tile')"), "Remaps1,000");
}

TEST(an_older_baseline_passes_with_a_note_until_it_is_recorded_again)
{
    assert_status(RUN(HEAPTALLY, "check", "--baseline=b", "--update", "--runs=1", "--",
                      PROGRAM("three_stages")),
                  0);
    assert_contains(assert_status(CHECK("--baseline=b"), 0)->err, "the baseline has no remaps");
    assert_status(CHECK("--baseline=b", "--update", "--runs=1"), 0);
    assert_contains(file_text("b"), "\nremaps = 0\n");
    assert_status(RUN("sed", "-i", "s/^remaps = 0/remaps = 500/", "b"), 0);
    assert_contains(assert_status(CHECK("--baseline=b"), 0)->err, "remaps went from 500 to 0");
}

TEST(a_budget_limits_it_only_where_it_is_known)
{
    file_put("budget", "remaps = 1,500\n");
    assert_contains(assert_status(CHECK("--budget=budget"), 0)->err, "remaps, budget");
    file_put("budget", "[phase index]\nremaps = 1\n");
    assert_contains(assert_status(CHECK("--budget=budget"), 2)->err, "remaps can be limited only");
}
