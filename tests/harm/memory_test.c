/* A program's resident memory is no worse than under glibc, and glibc's settings keep their effect.
 */
#include "tests/support/trial.h"

#define MEMORY HARM("memory")

enum { SPARE_BYTES = 12 * MIB, SPARE_FAULTS = 200 };

TEST_STORY(idle_threads_hold_little, MEMORY, .allowance = 24 * MIB, .threads = 48)
TEST_STORY(freed_heap_goes_back, MEMORY, .allowance = SPARE_BYTES)
TEST_STORY(trimmed_heap_goes_back, MEMORY, .allowance = SPARE_BYTES)
TEST_STORY(heap_freed_in_random_order_goes_back, MEMORY, .allowance = SPARE_BYTES)
TEST_STORY(heap_freed_by_other_threads_goes_back, MEMORY, .allowance = SPARE_BYTES, .threads = 8)
TEST_STORY(heap_of_ended_threads_goes_back, MEMORY, .allowance = SPARE_BYTES, .threads = 1)

TEST_STORY(huge_sparse_block_grows_untouched, MEMORY, .allowance = SPARE_BYTES)
TEST_STORY(large_sparse_blocks_grow_untouched, MEMORY, .allowance = SPARE_BYTES)
TEST_STORY(medium_sparse_blocks_grow_untouched, MEMORY, .allowance = SPARE_BYTES)
TEST_STORY(zeroed_blocks_stay_untouched, MEMORY, .allowance = SPARE_BYTES)

TEST_STORY(mallopt_keeps_a_touched_pool, MEMORY, .allowance = SPARE_FAULTS)
TEST_STORY(late_mallopt_keeps_a_touched_pool, MEMORY, .allowance = SPARE_FAULTS)
TEST_STORY(mallopt_lowers_the_mapping_threshold, MEMORY, .allowance = 2 * MIB)
TEST_STORY(mallopt_perturbs_new_blocks, MEMORY)

TEST_STORY(new_blocks_are_perturbed, MEMORY, .setting = "MALLOC_PERTURB_=165", .needs_glibc = true)
TEST_STORY(mapped_blocks_go_back_at_once, MEMORY, .needs_glibc = true, .allowance = 2 * MIB,
           .launcher = ARGS("env", "MALLOC_MMAP_THRESHOLD_=16384", "MALLOC_TOP_PAD_=0"))
TEST_STORY(touched_pool_is_reused, MEMORY, .needs_glibc = true, .allowance = SPARE_FAULTS,
           .launcher = ARGS("env", "MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=1073741824"))

TEST(tunables_keep_a_touched_pool)
{
    assert_unharmed(&(struct trial){
        .program = MEMORY,
        .story = "touched_pool_is_reused",
        .setting = "GLIBC_TUNABLES=glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=1073741824",
        .needs_glibc = true,
        .allowance = SPARE_FAULTS});
}

TEST_STORY(swinging_heap_does_not_creep, MEMORY, .allowance = 2 * MIB)
TEST_STORY(detached_threads_end_with_a_free, MEMORY, .threads = 24)
