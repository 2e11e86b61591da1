/* With no option, a block is counted under the function that allocated it and its near callers. */
#include "tests/support/sites.h"
#include "tests/support/test.h"

static const char *const builds[] = {"", "-O2", "-O2-framed"};
static const char *const allocators[] = {"HEAPTALLY_ALLOCATOR=jemalloc",
                                         "HEAPTALLY_ALLOCATOR=native"};

static json_t *process_of(const char *setting, const char *const *argv)
{
    assert_status(JOB_RUN(.argv = argv, .preload = true, .env = ARGS(setting)), 0);
    json_t *process = value_at(named_processes(PROFILES), "0");
    ck_assert_uint_eq(json_array_size(value_at(process, "warnings")), 0);
    assert_tables_add_up(process);
    return process;
}

/* As small_leak.cpp has them. Beyond the near frames, only a frame of another size tells. */
static const struct way {
    int by_new;
    int wrappers;
} ways[] = {{0, 0}, {0, 1}, {0, 2}, {0, 3}, {0, 6}, {1, 0}, {1, 1}, {1, 2}, {1, 3}};

static const char *through(const char *function, struct way way)
{
    return textf("\\b(%s)<\\(way\\)%d, %d\\b", function, way.by_new, way.wrappers);
}

TEST_TIMES(small_leak_beside_a_busy_cache_is_exact, COUNT_OF(builds) * COUNT_OF(allocators))
{
    json_t *process =
        process_of(allocators[_i % 2], ARGS(textf(PROGRAM("small_leak%s"), builds[_i / 2])));
    for (const struct way *way = ways; way < ways + COUNT_OF(ways); way++) {
        assert_sites(process, through("leak", *way), "live_bytes", 192000);
        assert_sites(process, through("leak", *way), "allocations", 1000);
        assert_sites(process, through("leak", *way), "live_bytes_error", 0);
        assert_sites(process, through("fill", *way), "live_bytes", 0);
        assert_sites(process, through("fill", *way), "allocated_bytes", 89000000);
    }
    assert_sites(process, through("fill", (struct way){1, 3}), "at_peak_bytes", 60000000);
    /* Behind seven wrappers and with equal frames, the two share a site, and it says so. */
    ck_assert_int_gt(
        sum_of_sites(process, through("leak|fill", (struct way){0, 7}), "exact_frames"), 0);
    assert_sites(process, through("leak|fill", (struct way){0, 7}), "live_bytes", 192000);
}

static const char *const odd_frames[] = {"allocas", "arrays", "alignments", "coroutines",
                                         "signals"};

TEST_TIMES(callers_are_told_apart_on_odd_stacks, COUNT_OF(odd_frames) * COUNT_OF(builds))
{
    const char *program = textf(PROGRAM("odd_frames%s"), builds[(size_t)_i % COUNT_OF(builds)]);
    json_t *process =
        process_of(allocators[_i % 2], ARGS(program, odd_frames[(size_t)_i / COUNT_OF(builds)]));
    assert_sites(process, "^allocate (with_\\w+ )?first ", "live_bytes", 10000);
    assert_sites(process, "^allocate (with_\\w+ )?second ", "live_bytes", 30000);
}

static const struct reload {
    const char *story;
    const char *library;
    const char *function;
    int64_t blocks;
} reloads[] = {
    {"reload", "./stacks_twin_plugin.so", "large_frame", 3},
    {"reload", "./stacks_equal_plugin.so", "equal_frame", 3},
    {"reload_among_threads", "./stacks_twin_plugin.so", "large_frame", 1500},
    {"reload_among_threads", "./stacks_equal_plugin.so", "equal_frame", 1500},
};

TEST_TIMES(library_loaded_where_another_was_has_its_own_sites, 2 * COUNT_OF(reloads))
{
    const struct reload *reload = &reloads[_i / 2];
    json_t *process =
        process_of(allocators[_i % 2],
                   ARGS(PROGRAM("stacks"), reload->story, PROGRAM(""), "./stacks_plugin.so",
                        "small_frame", reload->library, reload->function));
    assert_sites(process, "^small_frame ", "live_bytes", reload->blocks * 2001);
    assert_sites(process, textf("^%s ", reload->function), "live_bytes", reload->blocks * 2002);
}
