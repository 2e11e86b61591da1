/* The reports of a check, as their consumers read them. */
#include "tests/support/browser.h"
#include "tests/support/checks.h"

#define NAME "a\"]#|<b>&*x*`\\|%0A\n::\xff\xef\xbf\xbf www.b.c"
#define SHOWN "a\"]#|<b>&*x*`\\|%0A\\x0a::\\xff"
#define SECRET "hunter2"

static struct job *fail_with(const char *option)
{
    RECORD(ACTS, "phase", NAME, "spike", "1000000");
    assert_status(COMPARE(ACTS, "phase", NAME, "spike", "1000000"), 0);
    return assert_status(
        JOB_RUN(.argv =
                    ARGS(HEAPTALLY, "check", "--baseline", BASELINE, option, "--prepare=: " SECRET,
                         ACTS, "phase", NAME, "spike", "2000000", SECRET),
                .env = ARGS("GITHUB_STEP_SUMMARY=summary", "GITHUB_WORKSPACE=" SOURCE_FOLDER)),
        1);
}

static char *xpath(const char *query)
{
    return assert_status(RUN("xmllint", "--xpath", query, "report"), 0)->out;
}

TEST(junit_has_a_case_for_each_finding)
{
    fail_with("--junit=report");
    assert_contains(xpath("string(//testcase[failure]/@name)"), "phase \"" SHOWN);
    assert_contains(xpath("string(//failure)"), "+977 KiB allocated in spike (acts_out.c:");
    ck_assert_str_eq(xpath("string(//@failures)"), xpath("count(//failure)"));
    ck_assert_str_eq(xpath("string(//@tests)"), xpath("count(//testcase)"));
    assert_lacks(file_text("report"), SECRET);
}

TEST(markdown_keeps_a_name_in_its_cell_as_text)
{
    fail_with("--markdown=report");
    char *page = RUN("cmark-gfm", "-e", "table", "-e", "autolink", "--unsafe", "report")->out;
    assert_contains(page, "<td>phase &quot;a&quot;]#|&lt;b&gt;&amp;*x*`\\|%0A\\x0a::\\xff"
                          "\xef\xbf\xbf www.b.c&quot;</td>\n<td>peak rise</td>");
    assert_lacks(page, "<a ");
    assert_lacks(page, SECRET);
}

TEST(json_has_exact_figures_and_the_function)
{
    fail_with("--json=report");
    json_t *report = parse_json(file_text("report"));
    ck_assert_str_eq(string_at(report, "status"), "failed");
    json_t *finding = find_row(value_at(report, "findings"), "outcome", "grew");
    assert_contains(string_at(finding, "name"), SHOWN);
    ck_assert_int_eq(int_at(finding, "baseline_high"), 1000000);
    ck_assert_int_eq(int_at(finding, "limit"), 1010000);
    ck_assert_int_eq(int_at(finding, "value"), 2000000);
    ck_assert_str_eq(string_at(finding, "functions.0.function"), "spike");
    ck_assert_str_eq(string_at(finding, "functions.0.file"), "acts_out.c");
    assert_lacks(file_text("report"), SECRET);
}

TEST(github_gets_a_line_for_each_failure_and_a_longer_summary)
{
    file_put("summary", "earlier\n");
    struct job *job = fail_with("--github");
    assert_matches(job->out,
                   "^::error title=Heap of acts_out,file=tests/programs/acts_out.c,"
                   "line=\\d+::phase \"a.*%250A\\\\x0a.*%0A\\+977 KiB allocated in spike");
    ck_assert_int_eq(count_occurrences(job->out, "\n::error "), 5);
    ck_assert_int_eq(count_occurrences(job->out, "\n"), 6);
    assert_contains(file_text("summary"), "earlier\n### heaptally: acts\\_out failed the check");
    assert_lacks(job->out, SECRET);
}

TEST(the_page_has_the_run_with_or_without_a_baseline)
{
    fail_with("--html=report");
    assert_contains(file_text("report"), "peak went from 977 KiB to 1.91 MiB");
    assert_contains(file_text("report"), "\"spike\"");
    assert_lacks(file_text("report"), SECRET);
    file_put("heap.ini", "peak = 0\n");
    assert_status(CHECK("--budget=heap.ini", "--html=report", ACTS, "keep", "1", SECRET), 1);
    assert_contains(file_text("report"), "\"keep_block\"");
    assert_lacks(file_text("report"), SECRET);
}

TEST(a_baseline_with_no_program_still_has_a_page)
{
    RECORD(ACTS);
    assert_status(RUN("sed", "-i", "/^.program/,$d", BASELINE), 0);
    assert_status(COMPARE("--html=report", ACTS, "keep", "1"), 1);
    assert_contains(file_text("report"), "\"keep_block\"");
}

TEST(arguments_are_quoted_when_asked_for)
{
    RECORD(ACTS);
    assert_status(COMPARE("--show-arguments", "--junit=report", ACTS, "keep", "99999", SECRET), 1);
    assert_contains(xpath("string(//failure)"), "keep 99999 " SECRET);
}

TEST(a_check_that_judged_nothing_replaces_an_earlier_pass)
{
    RECORD("--junit=report", ACTS);
    ck_assert_str_eq(xpath("count(//failure | //error)"), "0\n");
    assert_status(COMPARE("--junit=report", "false"), 3);
    ck_assert_str_eq(xpath("string(//error/@message)"), "false exited with status 1\n");
}

TEST(a_report_that_cannot_be_written_is_no_pass)
{
    RECORD(ACTS);
    assert_says(COMPARE("--json", BASELINE, ACTS), 2, "is an input, and will not be overwritten");
    assert_says(COMPARE("--json=/dev/full", ACTS), 2, "cannot write /dev/full");
    assert_status(COMPARE(ACTS), 0);
}

TEST(the_page_says_why_the_check_failed_above_what_was_measured)
{
    RECORD(ACTS, "keep", "5000", "phase", "old", "spike", "1");
    file_put("heap.ini", "live = 3\n");
    assert_status(COMPARE("--budget=heap.ini", "--html=page.html", "--show-arguments", ACTS, "keep",
                          "5100", "phase", "new", "spike", "1"),
                  1);
    struct browser *browser = browser_open("page.html");
    assert_matches(browser_value(browser, "texts('h1')"), "acts_out keep 5100 phase new spike 1$");
    const char *verdict = browser_value(browser, "texts('.verdict')");
    assert_matches(verdict, "failed the check.*over the budget of 3 B.*keep_block");
    assert_contains(verdict, "phase \"new\" appeared");
    assert_contains(verdict, "phase \"old\" vanished");
    /* The baseline would keep its 4.88 KiB, which is within the tolerance. */
    assert_contains(browser_value(browser, "texts('.tile')"), "At exit4.98 KiBin 1 block|");
    browser_click(browser, "find('.verdict button', 'keep_block')");
    assert_shows("texts('.matched')", "keep_block: 4.98 KiB, 100%");

    /* A check that judged nothing replaces the page of a pass. */
    assert_status(CHECK("--leaks", "--html=other.html", ACTS), 0);
    assert_contains(file_text("other.html"), "acts_out passed the check");
    assert_status(COMPARE("--html=other.html", "false"), 3);
    browser_load(browser, "other.html");
    assert_shows("texts('h1, h2')", "false|false was not checked: false exited with status 1");
    ck_assert_str_eq(browser_noise(browser), "");
}

TEST(github_gets_the_worst_findings_and_no_more_than_it_shows)
{
    enum { PHASES = 60, EARLIER_BYTES = MIB - 6000 };
    g_autoptr(GString) budget = g_string_new(NULL);
    g_autoptr(GString) story = g_string_new(NULL);
    for (int i = 0; i < PHASES; i++) {
        g_string_append_printf(budget, "[phase p%d]\nallocated = 10\n", i);
        g_string_append_printf(story, " phase p%d spike %d", i, 100 + i);
    }
    file_put("heap.ini", budget->str);
    file_put("summary", keep(g_strnfill(EARLIER_BYTES, '\n')));
    struct job *job = RUN_SHELL(textf("GITHUB_STEP_SUMMARY=summary '" HEAPTALLY
                                      "' check --github --budget=heap.ini '" ACTS "' %s",
                                      story->str));
    assert_status(job, 1);
    ck_assert_int_eq(count_occurrences(job->out, "\n::error "), 10);
    assert_matches(job->out, "\\A\n::error .*\"p59\".* in spike.*\n::error .*\"p58\"");
    assert_contains(job->out, "::and 51 more");
    const char *summary = file_text("summary");
    ck_assert_uint_le(strlen(summary), MIB);
    assert_matches(summary + EARLIER_BYTES, "---\\|\n\\| phase \"p59\"");
    assert_matches(summary + EARLIER_BYTES, "^And \\d+ more");
}
