/* What a child inherits from a busy parent is counted exactly. */
#include "tests/harm/forks.h"
#include "tests/support/trial.h"

#include <inttypes.h>

#define FORKS HARM("forks")

static void assert_children_hold(const struct job *parent, int64_t most_blocks)
{
    json_t *processes = final_processes(PROFILES);
    ck_assert_uint_eq(json_array_size(processes), 1 + CHILDREN);
    for (size_t i = 1; i <= CHILDREN; i++) {
        json_t *child = json_array_get(processes, i);
        int64_t blocks = int_at(child, "totals.live_blocks");
        int64_t bytes = int_at(child, "totals.live_bytes");
        ck_assert_int_gt(int_at(child, "totals.inherited_blocks"), 500);
        ck_assert_msg(blocks >= 0 && blocks <= most_blocks &&
                          (bytes == 0 || bytes == most_blocks * STRAY_BLOCK_BYTES),
                      "%s: a child ends with %" PRId64 " bytes in %" PRId64 " blocks", parent->name,
                      bytes, blocks);
        assert_tables_add_up(child);
    }
}

static void check_nothing_is_left(const struct job *job, json_t *process)
{
    (void)process;
    assert_children_hold(job, 0);
}

static void check_one_block_at_most(const struct job *job, json_t *process)
{
    (void)process;
    assert_children_hold(job, 1);
}

TEST_STORY(children_end_at_zero, FORKS, .threads = WORKERS, .check = check_nothing_is_left)
TEST_STORY(children_inherit_at_most_a_block_in_flight, FORKS, .threads = WORKERS + 1,
           .check = check_one_block_at_most)
