/* A filter that suits a program on glibc suits it under the shim. */
#include "tests/support/trial.h"

#define FILTERS HARM("filters")

TEST_STORY(filter_kills_for_other_calls, FILTERS, .confined = true)
TEST_STORY(filter_fails_other_calls, FILTERS, .confined = true)
TEST_STORY(filter_traps_other_calls, FILTERS, .confined = true)
TEST_STORY(filters_add_up, FILTERS, .confined = true)
TEST_STORY(filter_covers_running_threads, FILTERS, .confined = true, .threads = 3)
TEST_STORY(filter_covers_a_forked_child, FILTERS, .confined = true)
TEST_STORY(strict_mode_lives_on_freed_blocks, FILTERS, .confined = true)

TEST_STORY(inherited_filter_is_obeyed, FILTERS, .launcher = ARGS(HARM("service_manager")))
TEST_STORY(filter_outlives_exec, FILTERS)
TEST_STORY(tight_filter_outlives_exec, FILTERS, .fileless = true)

static void check_summary(const struct job *job, json_t *process)
{
    assert_contains(job->err, "Peak heap");
    assert_lacks(job->err, "filters its system calls");
    ck_assert_uint_eq(json_array_size(json_object_get(process, "warnings")), 0);
}

TEST_STORY(refused_filter_changes_nothing, FILTERS, .check = check_summary)

TEST_STORY(handler_that_cannot_wait_has_its_own_stack, FILTERS, .confined = true)
