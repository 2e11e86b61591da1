#include "tests/support/test.h"

static const char *const allocators[] = {"jemalloc", "native"};

static json_t *leaks_of(const char *allocator, const char *const *command, const char *options)
{
    static int runs;
    const char *folder = textf("run%d", runs++);
    assert_status(JOB_RUN(.argv = command, .preload = true,
                          .env = ARGS("HEAPTALLY_LEAKS=1", "HEAPTALLY_QUIET=1",
                                      textf("HEAPTALLY_ALLOCATOR=%s", allocator),
                                      textf("HEAPTALLY_OUTPUT=%s", folder),
                                      textf("LSAN_OPTIONS=%s", options))),
                  0);
    return value_at(final_process(folder), "leaks");
}

static const struct {
    const char *name;
    const char *options;
    int64_t lost_blocks;
    int64_t lost_bytes;
} stories[] = {
    {"end_pointers", "", 15, 3 * (16 + 64 + 100 + 4096 + 16384)},
    {"fiber", "", 4, 5400},
    {"tagged", "", 1, 300},
    {"packed", "", 1, 300},
    {"packed", "use_unaligned=0", 6, 550},
    {"empty_arrays", "", 2, 72},
    {"leftovers", "", 4, 4000},
};

TEST_EACH(lost_blocks_are_the_known_ones, stories)
{
    for (size_t i = 0; i < COUNT_OF(allocators); i++) {
        json_t *leaks = leaks_of(allocators[i], ARGS(PROGRAM("odd_pointers"), stories[_i].name),
                                 stories[_i].options);
        ck_assert_int_eq(int_at(leaks, "lost_bytes"), stories[_i].lost_bytes);
        ck_assert_int_eq(int_at(leaks, "lost_blocks"), stories[_i].lost_blocks);
    }
}

/* One of the four tables, less the entry that is not counted, is the size of a class. */
TEST_TIMES(last_entry_of_a_threads_storage_table_is_searched, 4)
{
    const char *const *command =
        ARGS(PROGRAM("odd_pointers"), HAZARD("dynamic_tls_plugin.so"), textf("%d", _i));
    const char *options = "use_stacks=0:use_registers=0";
    ck_assert_int_eq(int_at(leaks_of("jemalloc", command, options), "lost_bytes"), 0);
}
