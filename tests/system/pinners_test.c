#include "tests/support/sites.h"
#include "tests/support/test.h"

#include <signal.h>

enum { GROUPS = 4000, PAGE = 4096, SLACK_BYTES = 256 * KIB };

static const struct allocator {
    const char *setting;
    const char *library;
} allocators[] = {
    {"jemalloc", ""},
    {"native", ""},
    {"auto", "libjemalloc.so.2"},
    {"auto", "libtcmalloc_minimal.so.4"},
    {"auto", "libmimalloc.so"},
};

static const struct allocator *const private_jemalloc = &allocators[0];
static const struct allocator *const glibc = &allocators[1];

#define assert_about(value, expected) \
    ck_assert_double_eq_tol((double)(value), (double)(expected), (double)(expected) / 100)

static struct job *start(const char *story, const struct allocator *allocator)
{
    struct job *job = JOB_START(.argv = ARGS(PROGRAM("pins"), story),
                                .env = ARGS(textf("LD_PRELOAD=" SHIM " %s", allocator->library),
                                            textf("HEAPTALLY_ALLOCATOR=%s", allocator->setting),
                                            "HEAPTALLY_OUTPUT=" PROFILES));
    job_await(job, "ready");
    return job;
}

static json_t *at_exit(const char *story, const struct allocator *allocator)
{
    assert_status(job_finish(start(story, allocator)), 0);
    return value_at(named_processes(PROFILES), "-1");
}

static json_t *in_snapshot(const struct job *job)
{
    kill(job->pid, SIGUSR1);
    await_snapshot(PROFILES, job->pid, 1);
    return value_at(named_processes(file_matching(PROFILES "/*.snapshot-*")), "0");
}

static json_t *from_outside(const struct job *job)
{
    assert_status(RUN(HEAPTALLY, "snapshot", "-o", "outside.json", textf("%d", job->pid)), 0);
    return value_at(named_processes("outside.json"), "0");
}

static int64_t pinned_by(json_t *process, const char *pattern)
{
    ck_assert_int_eq(sum_of(value_at(process, "sites"), "pinned_bytes"),
                     int_at(process, "pinning.pinned_bytes"));
    return sum_of_sites(process, pattern, "pinned_bytes");
}

static char *one_line(const char *text)
{
    g_autoptr(GRegex) spaces = g_regex_new("\\s+", 0, 0, NULL);
    return keep(g_regex_replace_literal(spaces, text, -1, 0, " ", 0, NULL));
}

TEST_EACH(few_blocks_pin_their_pages_and_packed_ones_pin_nothing, allocators)
{
    struct job *job = start("one_to_a_page", &allocators[_i]);
    json_t *snapshot = in_snapshot(job);
    json_t *outside = from_outside(job);
    assert_status(job_finish(job), 0);
    json_t *moments[] = {snapshot, outside, value_at(named_processes(PROFILES), "0")};
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        assert_about(pinned_by(moments[i], "^keep_one "), GROUPS * (PAGE - 256));
        ck_assert_int_lt(pinned_by(moments[i], "^keep_packed "), SLACK_BYTES);
        ck_assert_int_eq(pinned_by(moments[i], "^make_scraps "), 0);
    }
}

TEST_TIMES(another_threads_heap_is_searched, 2)
{
    assert_about(pinned_by(at_exit("threaded", &allocators[_i]), "^keep_one "),
                 GROUPS * (PAGE - 256));
}

/* Four blocks leave 3,072 bytes of a page free. */
TEST_TIMES(a_pages_free_bytes_are_shared_among_its_blocks, 2)
{
    json_t *process = at_exit("one_and_three", &allocators[_i]);
    assert_sites(process, "^keep_one ", "pinned_bytes", GROUPS * 768);
    assert_about(pinned_by(process, "^keep_other "), GROUPS * 3 * 768);
}

TEST(a_block_pins_its_whole_slab)
{
    assert_sites(at_exit("one_to_five_pages", private_jemalloc), "^keep_one ", "pinned_bytes",
                 GROUPS / 4 * (5 * PAGE - 320));
}

TEST_TIMES(large_blocks_pin_no_more_than_is_free, 2)
{
    json_t *process = at_exit("large_blocks", &allocators[_i]);
    ck_assert_int_le(pinned_by(process, ""), int_at(process, "residency.allocator_free_bytes"));
    ck_assert_int_lt(pinned_by(process, "^keep_packed "), 16 * PAGE);
}

TEST(a_large_heap_with_little_free_is_not_searched_and_the_ranking_says_so)
{
    ck_assert(json_is_true(value_at(at_exit("dense", glibc), "pinning.incomplete")));
    assert_matches(quiet_output(ARGS(HEAPTALLY, "report", "--sort=pinned", PROFILES)),
                   "^Not all of the heap was searched: up to [0-9.]+ KiB more");
}

TEST(a_heap_of_two_allocators_is_searched_in_both)
{
    json_t *process = at_exit("two_allocators", private_jemalloc);
    ck_assert_str_eq(string_at(process, "allocator"), "jemalloc, then glibc");
    assert_sites(process, "^keep_other ", "pinned_bytes", GROUPS * (PAGE - 256));
    assert_about(pinned_by(process, "^keep_one "), GROUPS * (PAGE - 256));
    ck_assert_int_lt(pinned_by(process, "^keep_packed "), 4 * PAGE);
    assert_about(int_at(process, "residency.allocator_free_bytes"), pinned_by(process, ""));
}

static const char *const layouts[] = {"one_to_five_pages", "large_blocks", "two_allocators"};

TEST_TIMES(the_command_finds_what_the_process_does, 2 * COUNT_OF(layouts))
{
    struct job *job = start(layouts[_i / 2], &allocators[_i % 2]);
    ck_assert_int_eq(pinned_by(in_snapshot(job), "^keep_"), pinned_by(from_outside(job), "^keep_"));
    assert_status(job_finish(job), 0);
}

TEST(sampled_stacks_share_what_their_site_pins)
{
    json_t *process = at_exit("behind_wrappers", private_jemalloc);
    ck_assert_int_eq(pinned_by(process, " behind_wrappers "), GROUPS * (PAGE - 256));
}

TEST(inherited_blocks_pin_in_a_forked_child)
{
    assert_status(job_finish(start("forked", private_jemalloc)), 0);
    json_t *child = value_at(named_processes(PROFILES), "1");
    assert_about(pinned_by(child, "^$"), GROUPS * (PAGE - 256));
}

static int64_t anonymous_bytes(const struct job *job)
{
    const char *text = file_text(textf("/proc/%d/smaps_rollup", job->pid));
    return g_ascii_strtoll(captured(text, "^Anonymous: +([0-9]+)"), NULL, 10) * KIB;
}

/* glibc can give back the four pages between two blocks; jemalloc cannot. */
TEST_TIMES(a_trim_returns_what_is_not_pinned, 2)
{
    struct job *job = start("one_to_five_pages", &allocators[_i]);
    json_t *process = in_snapshot(job);
    int64_t promised_bytes =
        int_at(process, "residency.allocator_free_bytes") - int_at(process, "pinning.pinned_bytes");
    int64_t before_bytes = anonymous_bytes(job);
    job_send(job, "\n");
    job_await(job, "trimmed");
    ck_assert_double_eq_tol((double)(before_bytes - anonymous_bytes(job)), (double)promised_bytes,
                            SLACK_BYTES);
    ck_assert_int_eq(promised_bytes > 15 * MIB, &allocators[_i] == glibc);
    assert_status(job_finish(job), 0);
}

TEST(every_view_names_the_pinner)
{
    struct job *run = JOB_RUN(.input = "", .argv = ARGS(HEAPTALLY, "run", "-o", PROFILES, "--",
                                                        PROGRAM("pins"), "one_to_a_page"));
    const char *named = "Pinned 14.6 MiB [^;]*; keep_one \\(pins.c:[0-9]+\\) pins 14.6 MiB with "
                        "969 KiB. A trim would return ";
    assert_matches(one_line(assert_status(run, 0)->err), named);
    const char *text = quiet_output(ARGS(HEAPTALLY, "report", "--sort=pinned", PROFILES));
    assert_matches(one_line(text), named);
    assert_matches(text, "^Functions by free bytes pinned .*\n +14.6 MiB .* keep_one ");
    assert_matches(text, "^\\+ +Free, in pages that live blocks pin +14.[67] MiB");
    assert_matches(
        quiet_output(ARGS(HEAPTALLY, "report", "--sort=pinned", "-f", "folded", PROFILES)),
        "^main;one_to_a_page;keep_one 15360000$");
}

TEST(the_bare_preload_names_the_first_pinner)
{
    struct job *job = assert_status(job_finish(start("one_to_a_page", glibc)), 0);
    assert_matches(one_line(job->err), "Pinned 14.[67] MiB [^;]*; keep_one .pins. pins 14.6 MiB");
}

TEST(a_tree_names_the_process_that_pins_most)
{
    struct job *run =
        JOB_RUN(.input = "",
                .argv = ARGS(HEAPTALLY, "run", "--", "sh", "-c",
                             "$0 one_and_three; $0 one_to_a_page; :", PROGRAM("pins")));
    assert_matches(one_line(assert_status(run, 0)->err),
                   "Pinned in pins \\(pid [0-9]+\\), 14.6 MiB [^;]*; keep_one ");
}

TEST(a_diff_compares_pinners_only_when_asked)
{
    at_exit("one_and_three", private_jemalloc);
    ck_assert_int_eq(rename(PROFILES, "old"), 0);
    at_exit("one_to_a_page", private_jemalloc);
    assert_lacks(quiet_output(ARGS(HEAPTALLY, "diff", "old", PROFILES)), "pinned");
    assert_matches(quiet_output(ARGS(HEAPTALLY, "diff", "--sort=pinned", "old", PROFILES)),
                   "\\+11.7 MiB .* keep_one ");
}

TEST(a_profile_without_pinners_says_how_to_get_them)
{
    struct job *job =
        RUN(HEAPTALLY, "report", "--sort=pinned", SOURCE("tests/fixtures/server.v1.json"));
    assert_contains(assert_status(job, 1)->err, "kill -USR1");
}
