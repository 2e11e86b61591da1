/* What check gates beside the heap: mapped memory, and the program's own RSS. */
#include "tests/support/checks.h"
#include "tests/support/go.h"

#define POOL PROGRAM("pool")

static const struct growth {
    const char *step;
    const char *finding;
    const char *cause;
} growths[] = {
    {"pool", "mapped peak 16.0 MiB 24.0 MiB +50.0% 17.0 MiB FAIL",
     "Grew \\+8.00 MiB mapped in take \\(pool.c:\\d+\\), called from grow_pool"},
    {"drop", "max own RSS 16.",
     "Grew \\+8.00 MiB mapped in take \\(pool.c:\\d+\\), called from drop"},
    {"stacks", "max own RSS 16.", "Grew \\+[78].\\d+ MiB resident in .*thread stacks"},
    {"static", "max own RSS 16.", "Grew \\+[78].\\d+ MiB resident in static data"},
    {"raw", "max own RSS 16.", "resident in memory that was mapped without libc"},
};

TEST_EACH(growth_outside_the_heap_fails_and_has_a_name, growths)
{
    const struct growth *growth = &growths[_i];
    RECORD("--", POOL, growth->step, "16");
    assert_status(COMPARE("--", POOL, growth->step, "16"), 0);
    const char *text =
        prose_of(assert_status(COMPARE("--runs=2", "--", POOL, growth->step, "24"), 1));
    assert_contains(text, growth->finding);
    assert_matches(text, growth->cause);
}

TEST(more_use_of_the_same_mappings_is_confirmed_and_named)
{
    RECORD("--", POOL, "sparse", "16", "pool", "8");
    struct job *job = COMPARE("--json=-", "--", POOL, "sparse", "8", "pool", "16");
    assert_says(job, 1, "1 finding in 10 runs");
    assert_matches(prose_of(job), "Grew \\+[78].\\d+ MiB resident in take .* from grow_pool");
    json_t *finding = find_row(value_at(parse_json(job->out), "findings"), "outcome", "grew");
    ck_assert_str_eq(string_at(finding, "metric"), "max_own_rss_bytes");
    ck_assert_str_eq(string_at(finding, "functions.0.function"), "take");
}

static int64_t recorded_rss(void)
{
    return g_ascii_strtoll(captured(file_text(BASELINE), "^max_own_rss_bytes = (\\d+)"), NULL, 10);
}

static const char *const file_orders[][4] = {
    {"drop", "16", "file", "64"}, {"file", "64", "drop", "16"}, {"raw", "16", "file", "64"}};

TEST_EACH(pages_of_files_are_left_out, file_orders)
{
    const char *const *words = file_orders[_i];
    RECORD("--", POOL, words[0], words[1], words[2], words[3]);
    ck_assert_int_ge(recorded_rss(), 15 * MIB);
    ck_assert_int_le(recorded_rss(), 18 * MIB);
}

/* These blocks' stamps take 12 MiB, and are gone again at exit. */
TEST(heaptallys_own_memory_is_left_out)
{
    RECORD("--", POOL, "passing", "32");
    ck_assert_int_ge(recorded_rss(), 31 * MIB);
    ck_assert_int_le(recorded_rss(), 36 * MIB);
}

TEST(tolerance_for_all_never_tightens_rss)
{
    RECORD("--", POOL, "static", "40");
    assert_status(COMPARE("--tolerance=0%", "--", POOL, "static", "41"), 0);
    assert_status(COMPARE("--tolerance=max_rss=1%", "--runs=1", "--", POOL, "static", "42"), 1);
    assert_status(COMPARE("--tolerance=50%", "--", POOL, "static", "56"), 0);
    assert_status(COMPARE("--tolerance=max_rss=off", "--", POOL, "static", "64"), 0);
}

TEST(budget_limits_both)
{
    file_put("budget", "mapped_peak = 20M\n[program pool]\nmax_rss = 12M\n");
    assert_status(CHECK("--budget=budget", "--", POOL, "sparse", "12", "pool", "8"), 0);
    assert_says(CHECK("--budget=budget", "--", POOL, "sparse", "24"), 1,
                "Largest 24.0 MiB mapped in take");
    assert_says(CHECK("--budget=budget", "--", POOL, "static", "16"), 1, "resident in static data");
}

#define WITHOUT_PROC(...)                                                         \
    CHECK(__VA_ARGS__, "--", "unshare", "--map-root-user", "--mount", "sh", "-c", \
          "mount -t tmpfs tmpfs /proc; " POOL " static 16; exit")

TEST(rss_that_one_process_cannot_read_is_no_pass)
{
    file_put("budget", "max_rss = 12M\n");
    assert_says(WITHOUT_PROC("--budget=budget"), 3, "cannot be read without /proc");
    file_put("budget", "[program Pool]\nmax_rss = 12M\n");
    assert_says(WITHOUT_PROC("--budget=budget"), 3, "the RSS of pool cannot be read");
    file_put("budget", "peak = 12M\n[program mount]\nmax_rss = 1G\n");
    assert_status(WITHOUT_PROC("--budget=budget"), 0);
    assert_status(WITHOUT_PROC("--baseline", BASELINE, "--update", "--runs=1"), 0);
    assert_status(WITHOUT_PROC("--baseline", BASELINE), 3);
    assert_status(WITHOUT_PROC("--baseline", BASELINE, "--tolerance=max_rss=off"), 0);
}

TEST(older_baseline_says_what_it_does_not_cover)
{
    RECORD("--", POOL, "pool", "8");
    char *recorded = file_text(BASELINE);
    RECORD("--", POOL, "pool", "8");
    ck_assert_str_eq(file_text(BASELINE), recorded);

    assert_status(RUN("sed", "-i", "/^mapped_peak_bytes/d; /^max_own_rss_bytes/d", BASELINE), 0);
    struct job *job = COMPARE("--", POOL, "pool", "32");
    assert_says(job, 0, "the baseline has no mapped_peak_bytes, so that is not gated");
    assert_says(job, 0, "the baseline has no max_own_rss_bytes, so that is not gated");
    RECORD("--", POOL, "pool", "8");
    assert_status(COMPARE("--", POOL, "pool", "32"), 1);
}

TEST(diff_names_the_kind_of_memory_that_grew)
{
    assert_status(RUN(HEAPTALLY, "run", "-o", "old", POOL, "static", "20", "file", "8"), 0);
    assert_status(RUN(HEAPTALLY, "run", "-o", "new", POOL, "static", "40", "file", "64"), 0);
    assert_matches(
        quiet_output(ARGS(HEAPTALLY, "diff", "old", "new")),
        "^Max own RSS +20\\.. MiB +40\\.. MiB .*\n\n.*by kind.*\n +\\+20.0 MiB  static data\n\n");
}

TEST(python_passes_unchanged_and_fails_with_a_fifth_more_objects)
{
    /* The list has one length, so that the heap stays as it is. */
    file_put("rows.py", "import sys\nrows = [None] * 240000\n"
                        "for i in range(int(sys.argv[1])): rows[i] = str(i).ljust(40)\n");
    RECORD("--", "python3", "rows.py", "200000");
    for (int run = 0; run < 5; run++)
        assert_status(COMPARE("--", "python3", "rows.py", "200000"), 0);
    assert_says(COMPARE("--", "python3", "rows.py", "240000"), 1,
                "MiB mapped in Python's small objects");
}

/* Without cgo it maps by raw system calls, and it leaves by one. */
TEST(growth_of_gos_heap_fails_and_has_that_name)
{
    file_put("main.go", "package main\nimport (\"os\"; \"strconv\"; \"time\")\nvar kept []byte\n"
                        "func main() {\n"
                        "    mebibytes, _ := strconv.Atoi(os.Args[1])\n"
                        "    kept = make([]byte, mebibytes << 20)\n"
                        "    for i := range kept { kept[i] = 1 }\n"
                        "    time.Sleep(time.Second)\n"
                        "}\n");
    go_build("-buildmode=pie");
    RECORD("--", "./main", "32");
    assert_says(COMPARE("--runs=1", "--", "./main", "64"), 1, "MiB resident in Go's heap");
}
