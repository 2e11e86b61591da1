/* Under a limit, whoever sets it and whenever, a program gets what it would get from glibc. The
 * limit on data also stands for strict overcommit, which charges the same mappings. */
#include "tests/support/trial.h"

#define LIMITS HARM("limits")

static const char *const limits[] = {"--as=268435456", "--data=268435456"};

/* The library, its tables for that much heap, and with all stacks the times of birth. */
enum { SPARE_BYTES = 15 * MIB };

TEST_STORY(holes_in_the_heap_make_few_mappings, LIMITS, .launcher = UNDER("--as=34359738368"),
           .allowance = 500, .threads = 1)

TEST_STORY(own_address_limit_can_be_used, LIMITS)
TEST_STORY(own_data_limit_can_be_used, LIMITS)
TEST_STORY(limit_set_after_a_big_heap_can_be_used, LIMITS)

/* One test for each kind of limit, which the story inherits. */
#define TEST_UNDER_LIMITS(name, ...)                                                 \
    TEST_EACH(name, limits)                                                          \
    {                                                                                \
        assert_unharmed(&(struct trial){                                             \
            .story = #name, .launcher = UNDER(limits[_i]), .program = __VA_ARGS__}); \
    }

TEST_UNDER_LIMITS(limit_can_be_used_again_and_again, LIMITS)
TEST_UNDER_LIMITS(medium_blocks_fill_the_limit, LIMITS, .needs_glibc = true,
                  .allowance = SPARE_BYTES)
TEST_UNDER_LIMITS(large_blocks_fill_the_limit, LIMITS, .needs_glibc = true,
                  .allowance = SPARE_BYTES)
TEST_UNDER_LIMITS(mappings_fill_the_limit, LIMITS, .needs_glibc = true, .allowance = SPARE_BYTES)
TEST_UNDER_LIMITS(first_calls_of_threads_find_no_room, LIMITS, .threads = 4)

static const char *limit_to_set;

static void set_limit(struct job *job, bool preloaded)
{
    (void)preloaded;
    job_await(job, "ready");
    quiet_output(ARGS("prlimit", textf("--pid=%d", job->pid), limit_to_set));
}

TEST_EACH(limit_from_outside_can_be_used, limits)
{
    limit_to_set = limits[_i];
    assert_unharmed(&(struct trial){
        .program = LIMITS, .story = "limit_from_outside_can_be_used", .meanwhile = set_limit});
}

TEST_STORY(all_memory_can_be_locked, LIMITS)
TEST_STORY(used_heap_can_be_locked, LIMITS)
TEST_STORY(locked_heap_can_grow, LIMITS)
TEST_STORY(threads_work_in_locked_memory, LIMITS, .threads = 4)

TEST_STORY(refused_lock_changes_nothing, LIMITS)
TEST_STORY(huge_block_shrinks_under_a_limit, LIMITS)
