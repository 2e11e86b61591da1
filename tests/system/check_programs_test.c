/* Real programs pass against their own baselines, and fail on a little more work. */
#include "tests/support/checks.h"

enum { REPEATS = 3 };

#define assert_keeps_passing(...)     \
    for (int i = 0; i < REPEATS; i++) \
    assert_status(COMPARE(__VA_ARGS__), 0)

static void build_pipeline(const char *folder, const char *flags)
{
    file_put(textf("%s/pipeline.cpp", folder),
             file_text(SOURCE("tests/programs/three_stages.cpp")));
    assert_status(JOB_RUN(.argv = ARGS("g++", "-O2", "-g", flags, "-I" SOURCE("interpose"),
                                       "pipeline.cpp", "-o", "pipeline"),
                          .folder = folder),
                  0);
}

TEST(a_stage_below_the_peak_is_named_with_its_function)
{
    build_pipeline("first", "-DINDEX_PERCENT=100");
    RECORD("first/pipeline");
    build_pipeline("rebuilt/in/another/folder", "-no-pie");
    assert_status(JOB_RUN(.argv = ARGS(HEAPTALLY, "check", "--baseline", BASELINE,
                                       "rebuilt/in/another/folder/pipeline"),
                          .clean_env = true, .env = ARGS("LANG=C.UTF-8", "CI=true")),
                  0);
    build_pipeline("second", "-DINDEX_PERCENT=103");
    struct job *job = COMPARE("second/pipeline");
    assert_says(job, 1,
                "in 1 run phase \"index\" Baseline Now Change Limit peak rise 3.81 MiB "
                "3.93 MiB +3.0% 3.85 MiB FAIL");
    assert_says(job, 1, "Grew +117 KiB allocated in build_index (pipeline.cpp:19)");
    ck_assert_int_eq(count_occurrences(job->err, "Grew"), 1);
    ck_assert_int_eq(count_occurrences(job->err, "Baseline"), 1);
}

/* The load on the machine may change at any time, and with it how the threads overlap. So the range
 * of the peak is set to all that they can do; check_test has the rules for ranges. */
TEST(racing_threads_pass_until_they_allocate_more)
{
    assert_says(COMPARE("--update", PROGRAM("racing_threads"), "10"), 0, "from 20 runs");
    assert_status(
        RUN("sed", "-i", "-E", "s/^(peak_bytes =) [0-9]{6}.*/\\1 500000..2000000/", BASELINE), 0);
    assert_keeps_passing(PROGRAM("racing_threads"), "10");
    struct job *job = COMPARE(PROGRAM("racing_threads"), "11");
    assert_says(job, 1, "in 1 run");
    assert_says(job, 1, "+4,000 allocations in fill_and_empty (racing_threads.c:");
}

#define PYTHON                 \
    "/usr/bin/python3", "-Ic", \
        "import sys; a = ['x' * 600 + str(i) for i in range(int(sys.argv[1]))]"

TEST(python_fails_on_a_twentieth_more)
{
    RECORD(PYTHON, "5000");
    assert_keeps_passing(PYTHON, "5000");
    assert_status(COMPARE(PYTHON, "5250"), 1);
}

#define SQLITE(rows) \
    "sqlite3", ":memory:", "create table t as select hex(value) from generate_series(1, " #rows ")"

TEST(sqlite_fails_on_a_twentieth_more)
{
    RECORD(SQLITE(20000));
    assert_keeps_passing(SQLITE(20000));
    assert_status(COMPARE(SQLITE(21000)), 1);
}

static void write_sources(int functions)
{
    for (const char *name = "abc"; *name; name++) {
        char *text = textf("%s", *name == 'a' ? "int main(void) { return 0; }\n" : "");
        for (int i = 0; i < functions; i++)
            text = textf("%sint %c%d(int x) { return x * %d; }\n", text, *name, i, i);
        file_put(textf("%c.c", *name), text);
    }
}

#define MAKE "--prepare=rm -f *.o app", "make", "-s"

TEST(a_make_of_three_files_fails_on_a_twentieth_more)
{
    file_put("Makefile", "app: a.o b.o c.o\n\t$(CC) -o $@ $^\n");
    write_sources(40);
    assert_status(COMPARE("--update", "--runs=1", MAKE), 0);
    assert_status(COMPARE(MAKE), 0);
    write_sources(42);
    assert_says(COMPARE(MAKE), 1, "program \"cc1\" Baseline");
}
