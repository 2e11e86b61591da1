/* The record stays bounded, while totals and the allocating function stay exact. */
#include "tests/support/test.h"

#include <stdlib.h>
#include <sys/stat.h>

#define ALL "HEAPTALLY_STACKS=all"
#define SAMPLED "HEAPTALLY_STACKS=sampled"

/* A slower run keeps more moments, up to 16 peaks, 64 epochs and 64 times. Each takes 1 KiB, and 16
 * bytes for each site that it lists. */
#define MOMENTS_OF(sites) ((16 + 64 + 64) * (KIB + 16 * (sites)))

static const struct story {
    const char *name;
    const char *setting;
    int64_t small_blocks; /* of 24 bytes, and of 40 */
    int64_t large_blocks;
    int64_t live_bytes;
    int64_t most_record_bytes;
    const char *warning;
} stories[] = {
    {"million", SAMPLED, 250000, 750000, 6000000, 2 * MIB + MOMENTS_OF(256), NULL},
    {"million", ALL, 250000, 750000, 6000000, 64 * MIB, "only their innermost frames"},
    {"recursion", SAMPLED, 20000, 20000, 480000, 128 * KIB + MOMENTS_OF(32), NULL},
    {"recursion", ALL, 20000, 20000, 480000, 256 * KIB + MOMENTS_OF(32), NULL},
    {"snapshots", SAMPLED, 25600, 25600, 8192, 512 * KIB + MOMENTS_OF(256), NULL},
    {"short_threads", SAMPLED, 500, 128000, 0, 512 * KIB + MOMENTS_OF(256), NULL},
    {"trading", SAMPLED, 524288, 524288, 0, 32 * MIB, NULL},
};

/* The entries of a table of the call tree, which has all sites however many there are. */
static char **entries_of(json_t *process, const char *table)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    size_t i;
    json_t *line;
    json_array_foreach (value_at(value_at(process, "call_tree"), table), i, line) {
        char *rest = textf("%s", json_string_value(line));
        for (char *entry; *(entry = strsep(&rest, ";"));)
            g_ptr_array_add(entries, entry);
    }
    g_ptr_array_add(entries, NULL);
    return keep(g_ptr_array_steal(entries, NULL));
}

/* Whether one call of malloc has just so many blocks, all of this size. */
static bool has_call(json_t *process, int64_t blocks, int64_t size)
{
    enum { NODE, PHASE, BLOCKS, BYTES, COLUMNS };
    size_t locations = json_array_size(value_at(process, "call_tree.locations"));
    g_autofree int64_t(*sums)[COLUMNS] = g_malloc0_n(locations, sizeof *sums);
    char **nodes = entries_of(process, "nodes");
    for (char **row = entries_of(process, "rows"); *row; row++) {
        int64_t node = strtol(*row, row, 10);
        for (int column = PHASE; column < COLUMNS && node >= 0; column++)
            sums[strtol(nodes[node], NULL, 10)][column] += strtol(*row, row, 10);
    }
    for (size_t i = 0; i < locations; i++)
        if (sums[i][BLOCKS] == blocks && sums[i][BYTES] == blocks * size)
            return true;
    return false;
}

TEST_EACH(record_is_bounded_and_the_allocating_call_exact, stories)
{
    const struct story *story = &stories[_i];
    struct stat record;
    sandbox_private_shared_memory("size=2g");
    struct job *job = JOB_START(.argv = ARGS(PROGRAM("many_stacks"), story->name), .preload = true,
                                .env = ARGS(story->setting));
    job_await(job, "ready");
    ck_assert_int_eq(stat(file_matching(RECORDS), &record), 0);
    ck_assert_int_le(record.st_blocks * S_BLKSIZE, story->most_record_bytes);
    assert_status(job_finish(job), 0);

    json_t *process = final_process(PROFILES);
    ck_assert_uint_eq(json_array_size(value_at(process, "warnings")), story->warning != NULL);
    if (story->warning)
        assert_contains(string_at(process, "warnings.0"), story->warning);
    /* The C library keeps a little for each thread's stack. */
    int64_t extra_bytes = int_at(process, "totals.allocated_bytes") - 24 * story->small_blocks -
                          40 * story->large_blocks;
    ck_assert_int_ge(extra_bytes, 0);
    ck_assert_int_le(extra_bytes, 400 * (sum_of(value_at(process, "arenas"), "threads") - 1));
    ck_assert_int_ge(int_at(process, "totals.live_bytes"), story->live_bytes);
    ck_assert_int_le(int_at(process, "totals.live_bytes"), story->live_bytes + extra_bytes);
    ck_assert(has_call(process, story->small_blocks, 24));
    ck_assert(has_call(process, story->large_blocks, 40));
    assert_tables_add_up(process);
}

TEST(last_of_a_long_chain_of_forks_tells_inherited_blocks_from_its_own)
{
    sandbox_private_shared_memory("size=2g");
    assert_status(
        JOB_RUN(.argv = ARGS(PROGRAM("many_stacks"), "forks"), .preload = true, .input = ""), 0);
    json_t *process = final_process(PROFILES);
    ck_assert_uint_eq(json_array_size(value_at(process, "warnings")), 0);
    ck_assert_int_eq(int_at(process, "totals.inherited_bytes"), 70 * 5024);
    ck_assert_int_eq(int_at(process, "totals.live_bytes"), 70 * 5000);
    ck_assert_int_eq(int_at(row_named(process, "phases", "inherited"), "live_bytes"), 70 * 5000);
    ck_assert(has_call(process, 4096, 24));
    ck_assert(has_call(process, 4096, 40));
    assert_tables_add_up(process);
}
