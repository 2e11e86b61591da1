/* Mapped memory in each view. */
#include "tests/support/browser.h"
#include "tests/support/known_heap.h"
#include "tests/support/test.h"

#define POOL PROGRAM("pool")
#define SERVER SOURCE("tests/fixtures/server.v1.json")

/* Gives the summary. */
#define PROFILE(folder, ...) \
    assert_status(RUN(HEAPTALLY, "run", "-o", folder, "--", __VA_ARGS__), 0)->err

static void profile_pool(const char *folder, const char *mebibytes)
{
    (void)PROFILE(folder, POOL, "pool", mebibytes, "sparse", "8", "drop", "16", "heap", "1");
}

TEST(summary_leads_with_mapped_memory_when_that_is_the_most)
{
    const char *summary = PROFILE(PROFILES, POOL, "pool", "32", "drop", "16", "heap", "1");
    assert_matches(summary, "\\A.*\n\nMapped +48.0 MiB at its peak, at .*outside malloc\n.*\n"
                            " +32.0 MiB at exit, 32.0 MiB of it resident\n"
                            "Mapped by +48.0 MiB 100%  take  pool.c:\\d+\n\nPeak heap +1.00 MiB");
}

TEST(untouched_memory_does_not_lead)
{
    const char *summary = PROFILE(PROFILES, POOL, "sparse", "512", "heap", "1");
    assert_matches(summary, "\\A.*\n\nPeak heap");
    assert_matches(summary, "^Mapped +512 MiB at its peak, 512 MiB at exit, 0 B of it resident$");
}

TEST(summary_of_a_tree_names_the_process)
{
    const char *summary = PROFILE(PROFILES, "sh", "-c", POOL " heap 2; " POOL " pool 32; true");
    const char *pid = captured(summary, "\\A.*\n\nMapped +32.0 MiB in pool \\(pid (\\d+)\\): most");
    assert_matches(summary, "^Mapped by +32.0 MiB 100%  take");
    assert_contains(summary, textf("--process=%s ", pid));
}

TEST(report_ranks_the_sites_and_draws_the_timeline)
{
    profile_pool(PROFILES, "32");
    const char *report = REPORT(PROFILES);
    assert_matches(report, "^Functions that map memory, by bytes held at the peak\n"
                           " +32.0 MiB  57%  grow_pool .*\n.*\n"
                           " +32.0 MiB in 1 call, 32.0 MiB live, 32.0 MiB resident\n"
                           " +16.0 MiB  29%  drop (.*\n)+Functions by bytes held");
    assert_matches(report, "^ +Until +Heap +Highest +RSS +Mapped\n(.+\n)*.* 56.0 MiB  █");
    assert_lacks(REPORT("--mapped", PROFILES), "Functions by");
    ck_assert_str_eq(REPORT("--mapped", "--sort=live", "-f", "folded", PROFILES),
                     "main;grow_pool 33554432\nmain;sparse 8388608\n");
}

TEST(what_has_no_mapped_figures_is_refused)
{
    profile_pool(PROFILES, "1");
    assert_contains(assert_status(RUN(HEAPTALLY, "report", "--mapped", SERVER), 1)->err,
                    "did not count mapped memory");
    assert_contains(
        assert_status(RUN(HEAPTALLY, "report", "--mapped", "--sort=lost", PROFILES), 1)->err,
        "no figure for --sort=lost");
    assert_status(RUN(HEAPTALLY, "report", "--mapped", "-f", "massif", PROFILES), 2);
    assert_lacks(quiet_output(ARGS(HEAPTALLY, "diff", SERVER, PROFILES)), "Mapped");
    assert_lacks(REPORT("-f", "prometheus", SERVER), "mapped_live_bytes{");
}

TEST(diff_shows_the_site_that_grew)
{
    profile_pool("old", "32");
    profile_pool("new", "40");
    const char *text = quiet_output(ARGS(HEAPTALLY, "diff", "old", "new"));
    assert_matches(text, "^Mapped peak +56.0 MiB +64.0 MiB +\\+8.00 MiB");
    assert_matches(text, "^Functions that map memory, by change .*\n +\\+8.00 MiB  grow_pool");
    assert_contains(text, "No call site of the heap changed.");
    json_t *diff = parse_json(quiet_output(ARGS(HEAPTALLY, "diff", "-f", "json", "old", "new")));
    ck_assert_int_eq(int_at(diff, "totals.mapped_peak_bytes.change"), 8 * MIB);
    ck_assert_int_eq(int_at(diff, "mapped_sites.0.live_bytes.change"), 8 * MIB);

    file_put("page.html", quiet_output(ARGS(HEAPTALLY, "diff", "-f", "html", "old", "new")));
    struct browser *browser = browser_open("page.html");
    assert_contains(browser_value(browser, "texts('.tile')"), "56.0 MiB → 64.0 MiB");
    assert_contains(browser_value(browser, "texts('.changes th')"), "Site of mapped memory");
    ck_assert_str_eq(browser_noise(browser), "");
}

TEST(page_leads_with_mapped_memory)
{
    profile_pool(PROFILES, "32");
    file_put("page.html", REPORT("-f", "html", PROFILES));
    struct browser *browser = browser_open("page.html");
    assert_matches(browser_value(browser, "texts('.tile')"),
                   "^Mapped peak56.0 MiB40.0 MiB at exit, 32.0 MiB resident\\|Peak heap");
    assert_shows("texts('.holders [aria-pressed=true]:not([hidden] > *)')", "Mapped|At peak");
    assert_matches(browser_value(browser, "texts('.functions tbody tr')"),
                   "^grow_pool[^|]*32.0 MiB\\|drop[^|]*0 B\\|sparse");
    ck_assert_str_eq(browser_noise(browser), "");
}

static const char *pprof_top(const char *type)
{
    return quiet_output(ARGS("go", "tool", "pprof", "-top", "-unit=B",
                             textf("-sample_index=%s", type), "heap.pb.gz"));
}

TEST(exports_keep_it_apart_from_the_heap)
{
    profile_pool(PROFILES, "32");
    REPORT("-f", "pprof", "-o", "heap.pb.gz", PROFILES);
    assert_contains(pprof_top("peak_space"), "of 1048576B total");
    assert_matches(pprof_top("mapped_peak_space"), "^ *16777216B .* drop$");
    assert_matches(pprof_top("mapped_space"), "^ *8388608B .* sparse$");
    assert_contains(pprof_top("mapped_resident_space"), "of 33554432B total");
    const char *series = REPORT("-f", "prometheus", PROFILES);
    assert_matches(series, "^heaptally_mapped_live_bytes\\{.*\\} 41943040$");
    assert_matches(series, "^heaptally_mapped_peak_bytes\\{.*\\} 58720256$");
    assert_matches(series, "^heaptally_peak_bytes\\{.*\\} 1048576$");
}

TEST(plain_top_keeps_its_columns_unless_asked)
{
    struct job *job =
        JOB_START(.argv = ARGS(POOL, "pool", "32", "drop", "16", "wait", "0"), .preload = true);
    job_await(job, "ready");
    const char *pid = textf("%d", job->pid);
    struct job *top = assert_status(RUN(HEAPTALLY, "top", "-n1", pid), 0);
    assert_contains(top->out, "frees/s phase\n");
    assert_contains(top->err, "32.0 MiB is mapped");
    assert_matches(quiet_output(ARGS(HEAPTALLY, "top", "--mapped", "-n1", pid)),
                   "mapped_bytes +mapped_peak phase\n.* 33554432 +50331648 main$");
}
