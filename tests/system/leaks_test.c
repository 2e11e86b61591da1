#include "tests/support/test.h"

#include <signal.h>
#include <sys/prctl.h>

static const char *const allocators[] = {"jemalloc", "native"};

static json_t *scan_under(const char *allocator, const char *const *command)
{
    const char *setting = textf("HEAPTALLY_ALLOCATOR=%s", allocator);
    const char *output = textf("HEAPTALLY_OUTPUT=%s", allocator);
    assert_status(JOB_RUN(.argv = command, .preload = true,
                          .env = ARGS("HEAPTALLY_LEAKS=1", setting, output)),
                  0);
    return final_processes(allocator);
}

static json_t *scan(const char *allocator, const char *story)
{
    return json_array_get(scan_under(allocator, ARGS(PROGRAM("leaks"), story)), 0);
}

static void assert_adds_up(json_t *process)
{
    json_t *leaks = value_at(process, "leaks");
    ck_assert(json_is_false(value_at(leaks, "incomplete")));
    ck_assert_int_eq(int_at(leaks, "reachable_blocks") + int_at(leaks, "lost_blocks"),
                     int_at(process, "totals.live_blocks"));
    ck_assert_int_eq(int_at(leaks, "reachable_bytes") + int_at(leaks, "lost_bytes"),
                     int_at(process, "totals.live_bytes"));
    ck_assert_int_eq(sum_of(value_at(leaks, "roots"), "marked_blocks"),
                     int_at(leaks, "reachable_blocks"));
    ck_assert_int_eq(sum_of(value_at(process, "sites"), "lost_bytes"), int_at(leaks, "lost_bytes"));
    ck_assert_int_eq(sum_of(value_at(leaks, "indirect"), "bytes"), int_at(leaks, "indirect_bytes"));
}

static int64_t marked_from(json_t *process, const char *kind)
{
    return int_at(find_row(value_at(process, "leaks.roots"), "kind", kind), "marked_blocks");
}

struct loss {
    int64_t blocks;
    int64_t bytes;
};

static int64_t number_in(const char *text, const char *pattern)
{
    g_autoptr(GString) digits = g_string_new(captured(text, pattern));
    g_string_replace(digits, ",", "", 0);
    return g_ascii_strtoll(digits->str, NULL, 10);
}

static struct loss valgrind_loss(const char *report, const char *kind)
{
    if (strstr(report, "All heap blocks were freed"))
        return (struct loss){0};
    return (struct loss){number_in(report, textf("%s lost: [0-9,]+ bytes in ([0-9,]+)", kind)),
                         number_in(report, textf("%s lost: ([0-9,]+)", kind))};
}

static void assert_valgrind_agrees(json_t *process, const char *const *command)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "valgrind.bin", "--run-libc-freeres=no",
                            "--run-cxx-freeres=no", "--read-inline-info=no", NULL);
    g_strv_builder_addv(builder, (const char **)command);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    const char *report = assert_status(JOB_RUN(.argv = (const char *const *)words), 0)->err;
    struct loss direct = valgrind_loss(report, "definitely");
    struct loss indirect = valgrind_loss(report, "indirectly");
    ck_assert_int_eq(int_at(process, "leaks.lost_blocks"), direct.blocks + indirect.blocks);
    ck_assert_int_eq(int_at(process, "leaks.lost_bytes"), direct.bytes + indirect.bytes);
    ck_assert_int_eq(int_at(process, "leaks.indirect_blocks"), indirect.blocks);
}

static const struct story {
    const char *name;
    struct loss lost;
    int64_t indirect_blocks;
    const char *root; /* and how many blocks it leads to */
    int64_t marked_blocks;
    bool ask_valgrind;
} stories[] = {
    {"lists", {12, 480}, 10, "globals", 7, true},
    {"cycles", {4, 160}, 2, "globals", 2, true},
    {"interior", {1, 200}, 0, "globals", 3, true},
    {"blocked_thread", {1, 1000}, 0, "stacks", 2, true},
    {"blocked_thread", {1, 1000}, 0, "tls", 5, false}, /* one is glibc's, for that thread */
    {"mappings", {1, 1000}, 0, "mappings", 9, false},  /* valgrind skips read-only memory */
    {"unprivileged", {1, 1000}, 0, "mappings", 9, false},
    {"last_block", {1, 24}, 0, "globals", 0, false},
    {"freed_holder", {1, 1000}, 0, "globals", 1, false},
    {"usable_size", {0, 0}, 0, "globals", 2, false},
    {"unreadable_pages", {1, 1000}, 0, "globals", 4, false},
    {"given_stack", {1, 1000}, 0, "stacks", 2, false},
    {"ended_thread", {5, 200}, 3, "stacks", 0, false},
    {"first_thread_gone", {1, 1000}, 0, "stacks", 0, false},
    {"vector_register", {0, 0}, 0, "registers", 1, false},
    {"busy_threads", {1, 1000}, 0, "globals", 0, false},
    {"snapshot_threads", {1, 1000}, 0, "globals", 0, false},
    {"by_exit", {1, 1000}, 0, "stacks", 2, false},
    {"by_underscore_exit", {1, 1000}, 0, "stacks", 2, false},
    {"by_libc", {1, 1000}, 0, "stacks", 2, false},
    {"from_coroutine", {0, 0}, 0, "stacks", 1, false},
    {"long_list", {500000, 20000000}, 499999, "globals", 500000, false},
};

TEST_EACH(lost_blocks_are_the_known_ones, stories)
{
    const struct story *story = &stories[_i];
    json_t *process = NULL;
    for (size_t i = 0; i < COUNT_OF(allocators); i++) {
        process = scan(allocators[i], story->name);
        assert_adds_up(process);
        ck_assert_int_eq(int_at(process, "leaks.lost_blocks"), story->lost.blocks);
        ck_assert_int_eq(int_at(process, "leaks.lost_bytes"), story->lost.bytes);
        ck_assert_int_eq(int_at(process, "leaks.indirect_blocks"), story->indirect_blocks);
        ck_assert_int_eq(marked_from(process, story->root), story->marked_blocks);
    }
}

TEST(stories_lose_what_valgrind_says)
{
    for (const struct story *story = stories; story < stories + COUNT_OF(stories); story++) {
        if (!story->ask_valgrind)
            continue;
        assert_valgrind_agrees(scan("native", story->name), ARGS(PROGRAM("leaks"), story->name));
        assert_status(RUN("rm", "-r", "native"), 0);
    }
}

TEST(scan_takes_no_memory_for_the_space_between_large_blocks)
{
    struct job *job = JOB_RUN(.argv = ARGS(PROGRAM("leaks"), "far_apart"), .preload = true,
                              .env = ARGS("HEAPTALLY_LEAKS=1"));
    ck_assert_int_lt(assert_status(job, 0)->max_rss_bytes, 32 * MIB);
    assert_adds_up(final_process(PROFILES));
    ck_assert_int_eq(int_at(final_process(PROFILES), "leaks.lost_bytes"), 16 * MIB);
}

static const char *const *const real_programs[] = {
    ARGS("/usr/bin/python3", "-ISc", "kept = [bytes(600 + i) for i in range(1000)]"),
    ARGS("git", "hash-object", "--no-filters", SOURCE("Makefile")),
    ARGS("sqlite3", ":memory:", "create table t(a); insert into t values (zeroblob(99999))"),
};

TEST_EACH(real_programs_lose_what_valgrind_says, real_programs)
{
    json_t *ours = json_array_get(scan_under("jemalloc", real_programs[_i]), 0);
    json_t *native = json_array_get(scan_under("native", real_programs[_i]), 0);
    assert_adds_up(ours);
    assert_adds_up(native);
    ck_assert_int_eq(int_at(native, "leaks.lost_bytes"), int_at(ours, "leaks.lost_bytes"));
    assert_valgrind_agrees(ours, real_programs[_i]);
}

TEST(objects_in_pythons_own_pools_keep_their_blocks)
{
    const char *script = "import os; kept = [[bytes(600)] for _ in range(5000)]; os._exit(0)";
    json_t *python =
        json_array_get(scan_under("jemalloc", ARGS("/usr/bin/python3", "-ISc", script)), 0);
    assert_adds_up(python);
    ck_assert_int_eq(int_at(python, "leaks.lost_blocks"), 0);
    ck_assert_int_ge(int_at(python, "leaks.reachable_blocks"), 5000);
}

TEST(forked_child_does_not_lose_what_its_parents_threads_hold)
{
    json_t *child = json_array_get(scan_under("jemalloc", ARGS(PROGRAM("leaks"), "forked")), 1);
    assert_adds_up(child);
    ck_assert_int_eq(int_at(child, "leaks.lost_bytes") % 1000, 120); /* it may inherit a loss */
}

static json_t *scan_fork(const char *allocator, const char *story, size_t index)
{
    return json_array_get(scan_under(allocator, ARGS(PROGRAM("leaks_at_fork"), story)), index);
}

/* Under a filter of the test machine's, as in a container, only the warning can be had. */
TEST_EACH(forked_child_does_not_lose_what_shared_memory_holds, allocators)
{
    json_t *child = scan_fork(allocators[_i], "shared_memory", 1);
    assert_adds_up(child);
    bool is_filtered = prctl(PR_GET_SECCOMP) != 0;
    ck_assert_uint_eq(json_array_size(json_object_get(child, "warnings")), is_filtered);
    if (!is_filtered)
        ck_assert_int_eq(int_at(child, "leaks.lost_bytes"), 1000);
}

TEST(shared_memory_that_cannot_be_searched_earns_a_warning)
{
    json_t *child = scan_fork("jemalloc", "shared_memory_under_filter", 1);
    assert_contains(string_at(child, "warnings.0"), "could not search all shared memory");
}

TEST(exit_while_another_thread_forks_is_scanned_in_full)
{
    for (size_t turn = 0; turn < 5; turn++)
        assert_adds_up(scan_fork("jemalloc", "exit_during_fork", turn));
}

TEST(thread_that_cannot_be_stopped_makes_the_scan_incomplete)
{
    struct job *job = assert_status(
        RUN(HEAPTALLY, "run", "--leaks", "-o", PROFILES, "--", PROGRAM("leaks"), "deaf_thread"), 0);
    assert_contains(job->err, "incomplete");
    ck_assert(json_is_true(value_at(final_process(PROFILES), "leaks.incomplete")));
    ck_assert_int_ge(marked_from(final_process(PROFILES), "stacks"), 2);
}

TEST(killed_process_is_said_to_be_unscanned)
{
    struct job *job = RUN(HEAPTALLY, "run", "--leaks", "--", "sh", "-c", "kill -KILL $$");
    assert_status(job, 128 + SIGKILL);
    assert_contains(job->err, "1 process ended without a leak scan");
}

TEST(process_with_no_free_descriptor_is_said_to_be_unscanned)
{
    struct job *job =
        assert_status(RUN(HEAPTALLY, "run", "--leaks", "--", "sh", "-c", "ulimit -n 3"), 0);
    assert_contains(job->err, "1 process ended without a leak scan");
}

TEST(exit_from_inside_a_heap_call_is_said_to_be_unscanned)
{
    json_t *process = scan("jemalloc", "interrupted");
    ck_assert_ptr_null(json_object_get(process, "leaks"));
    assert_contains(string_at(process, "warnings.0"), "interrupted a heap call");
}

TEST(allocator_library_earns_a_warning)
{
    struct job *job =
        assert_status(RUN(HEAPTALLY, "run", "--leaks", "--", PROGRAM("links_tcmalloc")), 0);
    assert_contains(job->err, "the leak scan cannot tell");
}

static struct job *run_two_sites(const char *suppressions)
{
    file_put("known.supp", suppressions);
    return RUN(HEAPTALLY, "run", "--leaks", "--suppressions=known.supp", "-o", PROFILES, "--",
               PROGRAM("leaks"), "two_sites");
}

TEST(run_and_report_name_the_sites_of_lost_blocks)
{
    const char *summary = assert_status(run_two_sites(""), 0)->err;
    assert_contains(summary, "1.22 KiB in 8 blocks lost");
    assert_matches(summary, "by lost bytes\n +0.98 KiB +80% +lose_one ");
    const char *report = assert_status(RUN(HEAPTALLY, "report", PROFILES), 0)->out;
    assert_matches(report, "by lost bytes\n +0.98 KiB +80% +lose_one ");
    assert_matches(report, "Lost directly +3 +1.02 KiB\n.*indirectly +5 +200 B\n= +Live +8 ");
}

TEST(suppression_covers_what_only_its_block_leads_to)
{
    const char *summary =
        assert_status(run_two_sites("\xef\xbb\xbf# ours\r\nleak:adopt_*\r\n"), 0)->err;
    assert_contains(summary, "1.05 KiB in 3 blocks lost, 0 B still reachable, 168 B suppressed");
    assert_lacks(summary, "adopt_list");

    file_put("holder.supp", "leak:keep_list\n");
    const char *const *report = ARGS(HEAPTALLY, "report", "--format=json",
                                     "--suppressions=holder.supp", "-o", "out.json", PROFILES);
    assert_status(JOB_RUN(.argv = report), 0);
    json_t *process = json_array_get(load_processes("out.json"), 0);
    ck_assert_int_eq(int_at(process, "leaks.suppressed_blocks"), 5);
    ck_assert_int_eq(sum_of(value_at(process, "sites"), "lost_bytes"), 1080);
    assert_contains(RUN(HEAPTALLY, "report", "--suppressions=holder.supp", "out.json")->out,
                    " 168 B suppressed");
}

TEST(bad_suppressions_stop_the_run_before_it_starts)
{
    ck_assert_str_eq(assert_status(run_two_sites("leak:a\nrace:b\n"), 2)->err,
                     "heaptally: known.supp:2: expected leak:PATTERN, not 'race:b'\n");
    ck_assert(!file_exists(PROFILES));
    assert_contains(
        assert_status(RUN(HEAPTALLY, "run", "--suppressions=known.supp", "--", "true"), 2)->err,
        "needs --leaks");
}
