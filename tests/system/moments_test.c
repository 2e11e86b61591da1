#include "tests/support/browser.h"
#include "tests/support/known_heap.h"
#include "tests/support/sites.h"
#include "tests/support/test.h"

#include <signal.h>

#define MB 1000000
#define SERVER SOURCE("tests/fixtures/server.v1.json")

#define assert_near(value, expected) \
    ck_assert_msg(labs((value) - (expected)) <= (expected) / 50, "%ld is not %d", value, expected)

static void tell(const char *story)
{
    assert_status(RUN_PRELOADED(PROGRAM("humps"), story), 0);
}

static const char *report_with(const char *path, const char *format, const char *option)
{
    return assert_status(RUN(HEAPTALLY, "report", "-f", format, option, path), 0)->out;
}

static json_t *process_with(const char *path, const char *option)
{
    return value_at(parse_json(report_with(path, "json", option)), "processes.0");
}

/* Also checks that the sites add up to the moment. */
static int64_t held_at(const char *path, const char *moment, const char *function)
{
    json_t *process = process_with(path, textf("--at=%s", moment));
    ck_assert_int_eq(sum_of(value_at(process, "sites"), "at_moment_bytes"),
                     int_at(process, "moment.live_bytes"));
    return sum_of_sites(process, textf("^%s ", function), "at_moment_bytes");
}

static const char *recover(const char *story)
{
    struct job *job = assert_status(RUN_PRELOADED(PROGRAM("humps"), story), 128 + SIGKILL);
    file_put("killed.json", report_with(textf("%d", job->pid), "json", "--top=0"));
    return "killed.json";
}

static const char *const modes[] = {"HEAPTALLY_STACKS=sampled", "HEAPTALLY_STACKS=all",
                                    "HEAPTALLY_PEAK=exact"};

TEST_EACH(each_separate_peak_has_its_own_holders, modes)
{
    assert_status(
        JOB_RUN(.argv = ARGS(PROGRAM("humps"), "humps"), .preload = true, .env = ARGS(modes[_i])),
        0);
    ck_assert_int_eq(held_at(PROFILES, "peak", "optimise"), 30 * MB);
    ck_assert_int_eq(held_at(PROFILES, "peak:2", "double_up"), 24 * MB);
    ck_assert_int_eq(held_at(PROFILES, "peak:3", "regrow"), 16 * MB);
    ck_assert_int_eq(held_at(PROFILES, "peak:4", "parse"), 12 * MB);
    ck_assert_int_eq(held_at(PROFILES, "peak:5", "emit"), 3 * MB);
    ck_assert_int_eq(held_at(PROFILES, "peak:5", "fill_cache"), 10 * MB);
    ck_assert_int_eq(held_at(PROFILES, "end", "emit"), 0);
    assert_contains(assert_status(RUN(HEAPTALLY, "report", "--at=peak:6", PROFILES), 1)->err,
                    "this profile has peak:1 to peak:5");
    assert_tables_add_up(final_process(PROFILES));
}

TEST(peaks_that_threads_make_together_are_kept)
{
    tell("threads");
    assert_near(sum_of_sites(process_with(PROFILES, "--at=peak"), "^turn_over ", "at_moment_bytes"),
                30 * MB);
    assert_near(held_at(PROFILES, "peak:2", "parse"), 12 * MB);
    assert_near(held_at(PROFILES, "peak:3", "emit"), 4 * MB);
}

TEST(a_killed_process_leaves_its_peaks_and_the_one_that_it_stood_on)
{
    const char *path = recover("killed");
    ck_assert_int_eq(held_at(path, "peak", "optimise"), 30 * MB);
    ck_assert_int_eq(held_at(path, "peak:2", "parse"), 12 * MB);
    ck_assert_int_eq(held_at(path, "peak:3", "emit"), 3 * MB);
}

TEST(a_phase_has_its_own_peak_and_an_epoch_its_end)
{
    tell("phases");
    ck_assert_int_eq(held_at(PROFILES, "phase:front", "optimise"), 30 * MB);
    ck_assert_int_eq(held_at(PROFILES, "phase:back", "parse"), 12 * MB);
    ck_assert_int_eq(held_at(PROFILES, "phase:back", "emit"), 3 * MB);
    ck_assert_int_eq(held_at(PROFILES, "epoch:1", "emit"), 3 * MB);
    ck_assert_int_eq(held_at(PROFILES, "epoch:1", "parse"), 0);
    assert_contains(assert_status(RUN(HEAPTALLY, "report", "--at=phase:bakc", PROFILES), 1)->err,
                    "did you mean 'back'?");
}

TEST(the_text_names_the_cause_of_each_peak_and_the_moment_that_was_used)
{
    tell("humps");
    const char *text = report_with(PROFILES, "text", "--at=peak:4");
    assert_matches(text, "The moment is peak 4, at .*: 21.0 MiB live");
    assert_matches(text, "11.4 MiB +55%  parse ");
    assert_matches(text, "^ +5 .* 12.4 MiB +2.86 MiB  emit\\n +9.54 MiB  fill_cache$");
    assert_contains(report_with(PROFILES, "text", "--at=1h"),
                    "The nearest moment to 1h that was kept is the end");
    assert_contains(assert_status(RUN(HEAPTALLY, "report", "--at=noon", PROFILES), 2)->err,
                    "peak:N");
}

TEST(exports_show_the_moment)
{
    tell("humps");
    assert_matches(report_with(PROFILES, "folded", "--at=peak:4"), ";parse 12000000$");
    file_put("massif.out", report_with(PROFILES, "massif", "--top=0"));
    const char *printed = quiet_output(ARGS("ms_print", "massif.out"));
    assert_matches(printed, "\\(12,000,000B\\) 0x\\w+: parse ");
    assert_matches(printed, "\\(3,000,000B\\) 0x\\w+: emit ");
    assert_status(RUN(HEAPTALLY, "report", "-f", "pprof", "--at=peak:4", "-o", "a.gz", PROFILES),
                  0);
    assert_status(RUN_SHELL("zcat a.gz | grep -q moment_space"), 0);
}

TEST(diff_compares_two_moments_of_one_run)
{
    tell("humps");
    const char *text =
        quiet_output(ARGS(HEAPTALLY, "diff", "--at=peak:4", "--at=peak:5", PROFILES));
    assert_matches(text, "-11.4 MiB +parse ");
    assert_matches(text, "\\+2.86 MiB +emit ");
    assert_lacks(text, "fill_cache");
    assert_status(RUN(HEAPTALLY, "diff", PROFILES), 2);
}

TEST(a_click_on_the_stacked_timeline_shows_that_moment)
{
    tell("humps");
    const char *edit = ".processes[0] |= (.duration_ns = 1000 | .moments |= map(select(.kind == "
                       "\"peak\") | .time_ns = [0, 100, 200, 300, 500, 900][.number] | .until_ns = "
                       ".time_ns) | .moments |= sort_by(.time_ns))";
    file_put("a.json", report_with(PROFILES, "json", "--top=0"));
    file_put("b.json", quiet_output(ARGS("jq", edit, "a.json")));
    file_put("page.html", REPORT("-f", "html", "b.json"));
    struct browser *browser = browser_open("page.html");
    assert_shows("texts('.functions button')", "optimise|fill_cache");
    browser_click(browser, "find('button', 'By function')");
    assert_contains(browser_value(browser, "texts('.legend')"), "fill_cache");
    browser_click(browser, "all('.timeline canvas')[0]");
    assert_shows("texts('.functions button')", "parse|fill_cache");
    assert_contains(browser_value(browser, "texts('.flame > div > div')"), "parse");
    ck_assert_str_eq(browser_noise(browser), "");
}

TEST(an_older_profile_has_the_peak_and_the_end)
{
    ck_assert_int_eq(int_at(process_with(SERVER, "--at=end"), "moment.live_bytes"), 2 * MIB);
    assert_contains(assert_status(RUN(HEAPTALLY, "report", "--at=peak:2", SERVER), 1)->err,
                    "only peak:1");
    assert_contains(assert_status(RUN(HEAPTALLY, "report", "--sort=growth", SERVER), 1)->err,
                    "did not follow growth");
}

TEST(a_moment_that_does_not_add_up_is_refused)
{
    tell("humps");
    file_put("a.json", report_with(PROFILES, "json", "--top=0"));
    file_put("b.json",
             quiet_output(ARGS("jq", ".processes[0].moments[0].live_bytes += 1", "a.json")));
    assert_contains(assert_status(RUN(HEAPTALLY, "report", "b.json"), 1)->err, "does not add up");
}

TEST(a_small_leak_is_all_that_grows_beside_a_cache_and_much_turnover)
{
    tell("leaky");
    assert_matches(report_with(PROFILES, "folded", "--sort=growth"),
                   "\\A[^\\n]*;leak 192000\\n\\z");
    assert_matches(report_with(PROFILES, "text", "--sort=growth"),
                   "188 KiB 100%  leak .*\\n(.*from.*\\n)+ +rising by [\\d.]+ .iB/");
    json_t *killed = process_with(recover("leaky_and_killed"), "--sort=growth");
    assert_sites(killed, "^leak ", "growth_bytes", 192000);
}

TEST(a_steady_program_has_nothing_named)
{
    tell("steady");
    assert_contains(report_with(PROFILES, "text", "--sort=growth"), "no call site keeps rising");
}
