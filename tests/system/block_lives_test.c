/* Thread traffic, allocator pauses and lifetimes. */
#include "tests/support/test.h"

static const char *const allocators[] = {"HEAPTALLY_ALLOCATOR=jemalloc",
                                         "HEAPTALLY_ALLOCATOR=native"};

static json_t *profile_of(const char *story, const char *setting)
{
    assert_status(
        JOB_RUN(.argv = ARGS(PROGRAM("block_lives"), story), .preload = true, .env = ARGS(setting)),
        0);
    return final_process(PROFILES);
}

static const char *report(void)
{
    return assert_status(RUN(HEAPTALLY, "report", PROFILES), 0)->out;
}

TEST_EACH(traffic_says_who_frees_whose_blocks, allocators)
{
    json_t *process = profile_of("traffic", allocators[_i]);
    json_t *traffic = value_at(process, "traffic");
    json_t *forth = find_row(traffic, "allocated_by", "producer");
    json_t *back = find_row(traffic, "allocated_by", "consumer");
    ck_assert_uint_eq(json_array_size(traffic), 2);
    ck_assert_str_eq(string_at(forth, "freed_by"), "consumer");
    ck_assert_int_eq(int_at(forth, "blocks"), 700);
    ck_assert_int_eq(int_at(forth, "bytes"), 70000);
    ck_assert_str_eq(string_at(back, "freed_by"), "producer");
    ck_assert_int_eq(int_at(back, "blocks"), 5);
    ck_assert_int_eq(int_at(back, "bytes"), 50000);
    ck_assert_int_eq(int_at(row_named(process, "arenas", "producer"), "frees"), 900);
    ck_assert_int_eq(int_at(row_named(process, "arenas", "producer"), "escaped_blocks"), 700);
    assert_matches(report(), "^producer +200 +700 +78%$");
}

static json_t *pause_row(json_t *process, const char *call, int64_t max_bytes)
{
    size_t i;
    json_t *row;
    json_array_foreach (value_at(process, "pauses"), i, row) {
        if (strcmp(string_at(row, "call"), call) == 0 && int_at(row, "max_bytes") == max_bytes)
            return row;
    }
    ck_abort_msg("no pauses of %s up to %ld", call, max_bytes);
}

static void assert_stands_for(json_t *row, int64_t calls)
{
    ck_assert_double_eq_tol((double)int_at(row, "samples") * 1024, (double)calls,
                            (double)calls / 3);
    ck_assert_int_eq(sum_of(value_at(row, "histogram"), "samples"), int_at(row, "samples"));
    ck_assert_int_le(int_at(row, "median_ns"), int_at(row, "p99_ns"));
    ck_assert_int_le(int_at(row, "p99_ns"), int_at(row, "worst_ns"));
}

TEST_EACH(pauses_sample_each_call_and_size_evenly, allocators)
{
    json_t *process = profile_of("pauses", allocators[_i]);
    assert_stands_for(pause_row(process, "allocate", 128), 375000);
    assert_stands_for(pause_row(process, "free", 128), 375000);
    assert_stands_for(pause_row(process, "allocate", 128 * KIB), 125000);
    assert_stands_for(pause_row(process, "free", 128 * KIB), 125000);
    assert_contains(report(), "in the allocator");
}

TEST_EACH(realloc_is_timed_as_an_allocation_and_never_as_a_free, allocators)
{
    json_t *process = profile_of("pauses_with_realloc", allocators[_i]);
    assert_stands_for(pause_row(process, "allocate", 4 * KIB), 375000);
    assert_stands_for(pause_row(process, "free", 128), 250000);
    captured(report(), "(allocate) +any ");
}

TEST(slow_calls_show_in_their_own_size_group)
{
    assert_status(JOB_RUN(.argv = ARGS(PROGRAM("block_lives"), "pauses"),
                          .env = ARGS("LD_PRELOAD=" SHIM " " PROGRAM("slow_allocator_plugin.so"),
                                      "HEAPTALLY_OUTPUT=" PROFILES)),
                  0);
    json_t *slow = pause_row(final_process(PROFILES), "allocate", 128 * KIB);
    json_t *quick = pause_row(final_process(PROFILES), "allocate", 128);
    ck_assert_int_ge(int_at(slow, "median_ns"), 4000);
    ck_assert_int_lt(int_at(quick, "median_ns"), int_at(slow, "median_ns"));
    ck_assert_int_ge(int_at(slow, "estimated_total_ns"), INT64_C(125000) * 4000 * 2 / 3);
}

static int64_t older_than_a_second(json_t *process, const char *figure)
{
    int64_t sum = 0;
    size_t i;
    json_t *bucket;
    json_array_foreach (value_at(process, "lifetimes"), i, bucket)
        sum += int_at(bucket, "max_ns") > SECOND_NS ? int_at(bucket, figure) : 0;
    return sum;
}

TEST(lifetimes_are_exact_with_all_stacks)
{
    json_t *process = profile_of("ages", "HEAPTALLY_STACKS=all");
    json_t *lifetimes = value_at(process, "lifetimes");
    ck_assert_int_eq(sum_of(lifetimes, "freed_blocks"), 10010);
    ck_assert_int_eq(sum_of(lifetimes, "freed_bytes"), 21000000);
    ck_assert_int_eq(sum_of(lifetimes, "live_bytes"), 2000000);
    ck_assert_int_eq(older_than_a_second(process, "freed_blocks"), 10);
    ck_assert_int_eq(older_than_a_second(process, "live_blocks"), 20);
    /* On a busy machine, the thread may have to wait between a malloc and its free. */
    ck_assert_double_eq_tol((double)sum_of(value_at(process, "sites"), "short_lived_bytes"), 2e7,
                            2e5);
    assert_lacks(report(), "Estimates from samples");
    assert_contains(report(), "0 B are young (up to a second) and 1.91 MiB are older");
}

TEST(sampled_lifetimes_are_marked_as_estimates)
{
    json_t *process = profile_of("ages", "HEAPTALLY_SAMPLE_BYTES=8k");
    ck_assert_double_eq_tol((double)sum_of(value_at(process, "lifetimes"), "freed_bytes"), 21e6,
                            2e6);
    ck_assert_double_eq_tol((double)older_than_a_second(process, "live_bytes"), 2e6, 2e5);
    assert_contains(report(), "Estimates from samples");
}
