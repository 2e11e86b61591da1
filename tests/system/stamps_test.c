/* Every block has a stamp of its own, under any allocator, and no other address has one. */
#include "tests/support/test.h"

#include <signal.h>

#define STORY(...) ARGS(PROGRAM("odd_blocks"), __VA_ARGS__)

static const char *const allocators[] = {
    "HEAPTALLY_ALLOCATOR=jemalloc",         "HEAPTALLY_ALLOCATOR=native",
    "LD_PRELOAD=" SHIM " libjemalloc.so.2", "LD_PRELOAD=" SHIM " libtcmalloc_minimal.so.4",
    "LD_PRELOAD=" SHIM " libmimalloc.so",
};
static const char *const samplings[] = {"HEAPTALLY_STACKS=sampled", "HEAPTALLY_STACKS=all",
                                        "HEAPTALLY_SAMPLE_BYTES=1"};

static json_t *process_of(const char *const *argv, const char *const *env)
{
    assert_status(JOB_RUN(.argv = argv, .preload = true, .env = env), 0);
    json_t *process = final_process(PROFILES);
    ck_assert_uint_eq(json_array_size(value_at(process, "warnings")), 0);
    assert_tables_add_up(process);
    return process;
}

/* The program checks its live bytes as it goes. */
TEST_TIMES(sizes_and_alignments_at_the_edges_are_exact, COUNT_OF(allocators) * COUNT_OF(samplings))
{
    process_of(STORY("edges"), ARGS(allocators[(size_t)_i / COUNT_OF(samplings)],
                                    samplings[(size_t)_i % COUNT_OF(samplings)]));
}

TEST_EACH(pages_that_change_their_size_class_are_exact, allocators)
{
    struct job *job = JOB_RUN(.argv = ARGS(PROGRAM("changes_sizes")), .preload = true,
                              .env = ARGS(allocators[_i]));
    json_t *process = final_process(PROFILES);
    json_t *main = row_named(process, "phases", "main");
    ck_assert_str_eq(assert_status(job, 0)->out,
                     textf("%ld calls, %ld bytes", int_at(main, "allocations"),
                           int_at(main, "allocated_bytes")));
    ck_assert_int_eq(int_at(main, "live_bytes"), 0);
    ck_assert_uint_eq(json_array_size(value_at(process, "warnings")), 0);
}

static const struct {
    const char *setting;
    int64_t stamp_bytes;
} stamp_sizes[] = {{"HEAPTALLY_STACKS=sampled", 4}, {"HEAPTALLY_STACKS=all", 12}};

TEST_EACH(stamps_go_back_to_the_kernel_with_their_heap, stamp_sizes)
{
    int64_t stamps_bytes = 1000000 * stamp_sizes[_i].stamp_bytes;
    pid_t pid = (pid_t)int_at(process_of(STORY("trimmed"), ARGS(stamp_sizes[_i].setting)), "pid");
    int64_t full = int_at(await_snapshot(PROFILES, pid, 1), "residency.heaptally_bytes");
    int64_t trimmed = int_at(await_snapshot(PROFILES, pid, 2), "residency.heaptally_bytes");
    ck_assert_int_lt(full, stamps_bytes * 3 / 2 + MIB);
    ck_assert_int_gt(full - trimmed, stamps_bytes * 9 / 10);
}

static const char *const *const misuses[] = {
    STORY("free_inside", "48", "16"),
    STORY("free_inside", "48", "1"),
    STORY("free_inside", "3000", "2048"),
    STORY("free_inside", "5000", "16"),
    STORY("free_inside", "90000", "4096"),
    STORY("resize_inside", "48", "32"),
    STORY("resize_inside", "5000", "64"),
    STORY("free_twice", "0"),
    STORY("free_twice", "48"),
    STORY("free_twice", "4096"),
    STORY("free_twice", "90000"),
};

TEST_TIMES(pointer_that_is_no_live_block_aborts, 2 * COUNT_OF(misuses))
{
    struct job *job =
        JOB_RUN(.argv = misuses[_i / 2], .preload = true, .env = ARGS(samplings[_i % 2]));
    ck_assert_str_eq(job->out, "allocated\n");
    ck_assert_int_eq(job->signal, SIGABRT);
    assert_contains(job->err, "double free, or not the start of a block");
}

static const char *const *const misuses_that_glibc_sees[] = {
    STORY("free_inside", "48", "16"), STORY("free_inside", "48", "8"),
    STORY("resize_inside", "48", "16"), STORY("free_twice", "48"), STORY("free_twice", "5000")};

TEST_EACH(glibc_still_aborts_for_such_a_pointer, misuses_that_glibc_sees)
{
    struct job *job = JOB_RUN(.argv = misuses_that_glibc_sees[_i], .preload = true,
                              .env = ARGS("HEAPTALLY_ALLOCATOR=native"));
    ck_assert_str_eq(job->out, "allocated\n");
    ck_assert_int_eq(job->signal, SIGABRT);
}

/* What the first thread allocates between creating the second and that one's first call. */
static const char *const bytes_in_between[] = {"0", "200"};

TEST_TIMES(exact_peak_is_exact_across_the_creation_of_the_first_thread, 4)
{
    json_t *process = process_of(STORY("first_thread", bytes_in_between[_i / 2]),
                                 ARGS("HEAPTALLY_PEAK=exact", allocators[_i % 2]));
    ck_assert_int_eq(int_at(process, "totals.peak_error_bytes"), 0);
    ck_assert_int_eq(int_at(process, "totals.peak_bytes"),
                     int_at(process, "totals.live_bytes") + 700);
}
