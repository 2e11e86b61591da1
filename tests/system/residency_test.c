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
    const char *status = file_text(textf("/proc/%d/smaps_rollup", job->pid));
    int64_t rss_bytes = g_ascii_strtoll(captured(status, "^Rss: +([0-9]+)"), NULL, 10) * KIB;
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

TEST(process_read_from_outside_is_said_not_to_be_split)
{
    struct job *job = start("mapping", "HEAPTALLY_ALLOCATOR=jemalloc");
    struct job *report = assert_status(RUN(HEAPTALLY, "report", textf("%d", job->pid)), 0);
    assert_contains(one_line(report->out), "It is not split");
    assert_status(job_finish(job), 0);
}
