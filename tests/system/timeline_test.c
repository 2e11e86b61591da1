/* The timeline of a real process. */
#include "tests/support/test.h"

static const char *const allocators[] = {"HEAPTALLY_ALLOCATOR=jemalloc",
                                         "HEAPTALLY_ALLOCATOR=native"};

TEST_EACH(rss_is_read_before_the_free_that_ends_a_quiet_stretch, allocators)
{
    assert_status(JOB_RUN(.argv = ARGS(PROGRAM("rests_with_block")), .preload = true,
                          .env = ARGS(allocators[_i])),
                  0);
    json_t *points = value_at(final_process(PROFILES), "timeline");
    int64_t highest_bytes = 0;
    for (size_t i = 0; i < json_array_size(points); i++)
        highest_bytes = larger(highest_bytes, int_at(json_array_get(points, i), "rss_bytes"));
    ck_assert_int_ge(highest_bytes, 32 * MIB);
}
