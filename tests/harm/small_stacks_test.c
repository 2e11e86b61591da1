/* A stack that is enough for glibc's heap calls is enough for the shim's. */
#include "tests/support/trial.h"

#define SMALL_STACKS HARM("small_stacks")

TEST_STORY(first_call_of_the_process_fits, SMALL_STACKS)
TEST_STORY(first_call_of_a_thread_fits, SMALL_STACKS, .threads = 1)
TEST_STORY(first_call_of_a_child_fits, SMALL_STACKS)
TEST_STORY(large_and_resized_blocks_fit, SMALL_STACKS)
TEST_STORY(frees_in_bulk_fit, SMALL_STACKS)
TEST_STORY(phases_tags_and_tasks_fit, SMALL_STACKS)
TEST_STORY(exit_fits, SMALL_STACKS)

static const char *const scanned_stories[] = {"first_call_of_the_process_fits", "exit_fits"};

TEST_EACH(leak_scan_needs_no_more_stack, scanned_stories)
{
    assert_unharmed(&(struct trial){
        .program = SMALL_STACKS, .story = scanned_stories[_i], .setting = "HEAPTALLY_LEAKS=1"});
}
