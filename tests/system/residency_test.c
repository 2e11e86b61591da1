#include "tests/support/go.h"
#include "tests/support/test.h"

#include <signal.h>

#define MEGABYTE INT64_C(1000000)

static const struct story {
    const char *name;
    const char *allocator;
    const char *part;
    int64_t bytes;
    const char *cause;
} stories[] = {
    {"fragments", "jemalloc", "allocator_free_bytes", INT64_C(990000) * 96, "freed memory"},
    {"fragments", "native", "allocator_free_bytes", INT64_C(990000) * 112, "freed memory"},
    {"thread_fragments", "native", "allocator_free_bytes", INT64_C(990000) * 112, "freed memory"},
    {"mapping", "jemalloc", "other_anonymous_bytes", 100 * MEGABYTE, "mapped itself"},
    {"mapping", "native", "other_anonymous_bytes", 100 * MEGABYTE, "mapped itself"},
    {"own_break", "jemalloc", "other_anonymous_bytes", 40 * MEGABYTE, "mapped itself"},
    {"own_break", "native", "other_anonymous_bytes", 40 * MEGABYTE, "mapped itself"},
    {"shared", "jemalloc", "other_anonymous_bytes", 40 * MEGABYTE, "shared memory"},
    {"statics", "native", "other_anonymous_bytes", 40 * MEGABYTE, "static data"},
    {"stacks", "jemalloc", "stack_bytes", 40 * MEGABYTE, "thread stacks"},
    {"stacks", "native", "stack_bytes", 40 * MEGABYTE, "thread stacks"},
    {"file", "jemalloc", "file_bytes", 200 * MEGABYTE, "mapped files"},
    {"untouched", "jemalloc", "untouched_bytes", 170 * MEGABYTE, "is allocated, but not resident"},
    {"untouched", "native", "untouched_bytes", 170 * MEGABYTE, "is allocated, but not resident"},
    {"rounding", "jemalloc", "rounding_bytes", 15 * MEGABYTE, "rounding up"},
    {"rounding", "native", "allocator_metadata_bytes", 8 * MEGABYTE, "allocator's own tables"},
};

#define assert_within_two_percent(value, expected) \
    ck_assert_double_eq_tol((double)(value), (double)(expected), (double)(expected) / 50)

static int64_t sum_of_parts(json_t *residency)
{
    int64_t sum = 0;
    const char *key;
    json_t *value;
    json_object_foreach (residency, key, value) {
        int64_t bytes = json_integer_value(value);
        ck_assert_msg(bytes >= 0, "%s is negative", key);
        if (strcmp(key, "rss_bytes") != 0)
            sum += strcmp(key, "untouched_bytes") == 0 ? -bytes : bytes;
    }
    ck_assert_int_eq(sum, int_at(residency, "rss_bytes"));
    return sum;
}

static struct job *start(const char *story, const char *setting)
{
    struct job *job =
        JOB_START(.argv = ARGS(PROGRAM("resident"), story), .preload = true, .env = ARGS(setting));
    job_await(job, "ready");
    return job;
}

static int64_t rss_of(pid_t pid)
{
    const char *status = file_text(textf("/proc/%d/smaps_rollup", pid));
    return g_ascii_strtoll(captured(status, "^Rss: +([0-9]+)"), NULL, 10) * KIB;
}

static char *one_line(const char *text)
{
    return g_strdelimit(textf("%s", text), "\n", ' ');
}

TEST_EACH(parts_add_up_and_name_the_cause, stories)
{
    const struct story *story = &stories[_i];
    struct job *job = start(story->name, textf("HEAPTALLY_ALLOCATOR=%s", story->allocator));
    kill(job->pid, SIGUSR1);
    json_t *snapshot = await_snapshot(PROFILES, job->pid, 1);
    int64_t rss_bytes = rss_of(job->pid);
    assert_status(job_finish(job), 0);

    json_t *moments[] = {snapshot, final_process(PROFILES)};
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        json_t *residency = value_at(moments[i], "residency");
        assert_within_two_percent(sum_of_parts(residency), rss_bytes);
        assert_within_two_percent(int_at(residency, story->part), story->bytes);
        ck_assert_int_eq(int_at(residency, "unsplit_bytes"), 0);
        ck_assert_int_ge(int_at(moments[i], "memory.mapped_bytes"),
                         int_at(residency, "live_bytes") +
                             int_at(residency, "allocator_free_bytes"));
    }
    const char *report = assert_status(RUN(HEAPTALLY, "report", PROFILES), 0)->out;
    assert_matches(report, "^= +Resident ");
    assert_matches(one_line(strstr(report, "Resident memory")),
                   textf("of live heap; [^.]*[.]?[^.]*%s", story->cause));
}

TEST(jemallocs_tables_and_heaptallys_are_told_from_free_memory)
{
    struct job *job = assert_status(job_finish(start("rounding", "HEAPTALLY_STACKS=none")), 0);
    json_t *residency = value_at(final_process(PROFILES), "residency");
    /* A record of 128 bytes for each page of small blocks, and a stamp for each 16 bytes. */
    ck_assert_int_ge(int_at(residency, "allocator_metadata_bytes"), 32 * MEGABYTE / 32);
    ck_assert_int_ge(int_at(residency, "heaptally_bytes"), 32 * MEGABYTE / 8);
    ck_assert_int_lt(int_at(residency, "allocator_free_bytes"), MEGABYTE / 2);
    assert_lacks(job->err, "RSS gap");
}

TEST(large_gap_earns_a_line_in_the_summary)
{
    struct job *job = assert_status(job_finish(start("fragments", "HEAPTALLY_STACKS=none")), 0);
    assert_matches(job->err, "^RSS gap .* is resident for 9[0-9][0-9] KiB of live heap");
}

TEST(small_process_is_split_in_a_snapshot_but_not_at_exit)
{
    struct job *job = start("nothing", "HEAPTALLY_ALLOCATOR=jemalloc");
    kill(job->pid, SIGUSR1);
    ck_assert_int_gt(sum_of_parts(value_at(await_snapshot(PROFILES, job->pid, 1), "residency")), 0);
    assert_status(job_finish(job), 0);
    ck_assert_ptr_null(json_object_get(final_process(PROFILES), "residency"));
}

TEST(memory_of_an_allocator_library_is_not_split)
{
    struct job *job = JOB_RUN(.argv = ARGS(PROGRAM("resident"), "fragments"), .input = "",
                              .env = ARGS("LD_PRELOAD=" SHIM " libtcmalloc_minimal.so.4",
                                          "HEAPTALLY_OUTPUT=" PROFILES));
    assert_status(job, 0);
    json_t *residency = value_at(final_process(PROFILES), "residency");
    ck_assert_int_gt(sum_of_parts(residency), 96 * MEGABYTE);
    ck_assert_int_gt(int_at(residency, "unsplit_bytes"), 94 * MEGABYTE);
    ck_assert_int_eq(int_at(residency, "allocator_free_bytes"), 0);
    ck_assert_int_eq(int_at(residency, "other_anonymous_bytes"), 0);
}

/* Returns the report on a snapshot from outside, whose parts are those of the kernel's RSS. */
static const char *read_from_outside(pid_t pid)
{
    assert_status(RUN(HEAPTALLY, "snapshot", "-o", "outside.json", textf("%d", pid)), 0);
    json_t *residency = value_at(load_processes("outside.json"), "0.residency");
    assert_within_two_percent(sum_of_parts(residency), rss_of(pid));
    return quiet_output(ARGS(HEAPTALLY, "report", "outside.json"));
}

static const struct {
    const char *story;
    const char *rows;
} named_parts[] = {
    {"mapping", "Mapped by the program +95.4 MiB .*\n +mapping +95.4 MiB$"},
    {"own_break", "Mapped by the program +38.1 MiB .*\n +own_break +38.1 MiB$"},
    {"shared", "Shared memory +38.1 MiB .*\n +shared +38.1 MiB$"},
    {"statics", "Static data +38.[123] MiB .*\n +resident +38.[12] MiB$"},
    {"file", "Mapped files, code included +19[23] MiB .*\n +memfd:data \\(deleted\\) +191 MiB$"},
    {"stacks", "Thread stacks +38.[1-5] MiB"},
};

TEST_TIMES(parts_have_the_same_names_from_inside_and_outside, 2 * COUNT_OF(named_parts))
{
    struct job *job = start(named_parts[_i / 2].story,
                            _i % 2 ? "HEAPTALLY_ALLOCATOR=native" : "HEAPTALLY_ALLOCATOR=jemalloc");
    assert_matches(read_from_outside(job->pid), named_parts[_i / 2].rows);
    assert_status(job_finish(job), 0);
    assert_matches(quiet_output(ARGS(HEAPTALLY, "report", PROFILES)), named_parts[_i / 2].rows);
}

TEST(mapped_memory_is_named_under_an_allocator_library)
{
    assert_status(JOB_RUN(.argv = ARGS(PROGRAM("resident"), "mapping"), .input = "",
                          .env = ARGS("LD_PRELOAD=" SHIM " libtcmalloc_minimal.so.4",
                                      "HEAPTALLY_OUTPUT=" PROFILES)),
                  0);
    assert_matches(quiet_output(ARGS(HEAPTALLY, "report", PROFILES)), named_parts[0].rows);
}

TEST(the_heaps_free_memory_is_said_not_to_be_split_from_outside)
{
    struct job *job = start("fragments", "HEAPTALLY_ALLOCATOR=jemalloc");
    struct job *report = assert_status(RUN(HEAPTALLY, "report", textf("%d", job->pid)), 0);
    assert_matches(
        report->out,
        "live blocks pin +90.6 MiB.*\n\\+  Free heap and tables, not split +[0-9].[0-9]+ MiB");
    assert_contains(one_line(report->out), "It is not split");
    assert_status(job_finish(job), 0);
}

/* As under Yama's ptrace_scope. */
TEST(mapped_memory_of_a_process_that_may_not_be_looked_into_is_not_taken_for_heap)
{
    struct job *job = start("mapping", "HEAPTALLY_ALLOCATOR=jemalloc");
    struct job *report =
        JOB_RUN(.argv =
                    ARGS("strace", "-o", "trace", "-P", textf("/proc/%d/mem", job->pid), "-e",
                         "inject=openat:error=EACCES", HEAPTALLY, "report", textf("%d", job->pid)),
                .env = ARGS("ASAN_OPTIONS=detect_leaks=0"));
    assert_matches(assert_status(report, 0)->out, "^\\+  Not split +9[5-8].[0-9] MiB");
    assert_contains(one_line(report->out), "no right to look into the process");
    assert_status(job_finish(job), 0);
}

static const struct {
    const char *command[4];
    const char *pool;
} interpreters[] = {
    {{"/usr/bin/python3", "-c",
      "import sys; kept = [[i] for i in range(700000)]; print('ready', flush=True); "
      "sys.stdin.read()"},
     "Python's small objects"},
    {{"node", "-e",
      "kept = Array.from({length: 2e6}, (_, i) => [i]); console.log('ready'); "
      "process.stdin.resume()"},
     "V8's heap"},
};

TEST_EACH(an_interpreters_pool_is_named, interpreters)
{
    struct job *job = JOB_START(.argv = interpreters[_i].command, .preload = true);
    job_await(job, "ready");
    kill(job->pid, SIGSTOP); /* a collector may still be at work */
    const char *report = read_from_outside(job->pid);
    assert_matches(report, textf("^Mapped by .*%% +%s", interpreters[_i].pool));
    assert_contains(one_line(strstr(report, "Resident memory")),
                    textf("mapped itself, mostly for %s", interpreters[_i].pool));
    job_stop(job, SIGKILL);
    recovered_process(job->pid);
}

static const char go_program[] = "package main\n"
                                 "import (\"io\"; \"os\"; %s)\n"
                                 "var kept [][]byte\n"
                                 "func main() {\n"
                                 "    for i := 0; i < 100000; i++ {\n"
                                 "        kept = append(kept, make([]byte, 1024))\n"
                                 "        kept[i][0] = 1\n"
                                 "    }\n"
                                 "    println(\"ready\")\n"
                                 "    io.ReadAll(os.Stdin)\n"
                                 "}\n";

static int64_t sleeps_of(pid_t pid)
{
    const char *status = file_text(textf("/proc/%d/status", pid));
    return g_ascii_strtoll(captured(status, "^voluntary_ctxt_switches:\\s+([0-9]+)"), NULL, 10);
}

/* With cgo it maps through libc, and without by raw system calls. It leaves by one either way. */
TEST_TIMES(a_go_programs_memory_is_split_while_it_runs, 2)
{
    file_put("main.go", textf(go_program, _i ? "_ \"runtime/cgo\"" : ""));
    go_build(_i ? "-buildmode=exe" : "-buildmode=pie");
    struct job *run = JOB_START(.argv = ARGS(HEAPTALLY, "run", "-o", PROFILES, "--", "./main"));
    job_await(run, "ready");
    g_autoptr(GArray) children = children_of(run->pid);
    int64_t rss_bytes = rss_of(g_array_index(children, pid_t, 0));
    /* The launcher sleeps between two looks. */
    int64_t sleeps = sleeps_of(run->pid);
    WAIT_UNTIL(sleeps_of(run->pid) > sleeps + 10);
    assert_status(job_finish(run), 0);
    json_t *residency = value_at(final_process(PROFILES), "residency");
    ck_assert_double_eq_tol((double)sum_of_parts(residency), (double)rss_bytes,
                            (double)rss_bytes / 20);
    ck_assert_int_lt(int_at(residency, "unsplit_bytes"), rss_bytes / 20);
    assert_matches(quiet_output(ARGS(HEAPTALLY, "report", PROFILES)),
                   "^ +Go's heap .* 1[01][0-9] MiB$");
}
