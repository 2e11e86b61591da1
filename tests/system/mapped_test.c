/* Counting what a program maps itself. tests/programs/mappings.c tells the stories. */
#include "tests/programs/page_size.h"
#include "tests/support/sites.h"
#include "tests/support/test.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

static const char *const settings[] = {
    "HEAPTALLY_ALLOCATOR=jemalloc",
    "HEAPTALLY_ALLOCATOR=native",
    "HEAPTALLY_STACKS=all",
    "LD_PRELOAD=" SHIM " libjemalloc.so.2",
    "LD_PRELOAD=" SHIM " libtcmalloc_minimal.so.4",
    "LD_PRELOAD=" SHIM " libmimalloc.so",
};

/* A process's mapped sites, where the helpers for sites look. */
static json_t *mapped_of(json_t *process)
{
    json_t *sites = value_at(process, "mapped_sites");
    ck_assert_int_eq(sum_of(sites, "live_bytes"), int_at(process, "mapped.live_bytes"));
    ck_assert_int_eq(sum_of(sites, "at_peak_bytes"), int_at(process, "mapped.peak_bytes"));
    json_t *mapped = value_at(process, "mapped");
    json_object_set(mapped, "sites", sites);
    return mapped;
}

static json_t *tell_with(const char *story, const char *setting)
{
    assert_status(
        JOB_RUN(.argv = ARGS(PROGRAM("mappings"), story), .preload = true, .env = ARGS(setting)),
        0);
    return named_processes(PROFILES);
}

static json_t *tell(const char *story)
{
    return mapped_of(value_at(tell_with(story, NULL), "0"));
}

#define assert_live_and_peak(mapped, live, peak)              \
    do {                                                      \
        ck_assert_int_eq(int_at(mapped, "live_bytes"), live); \
        ck_assert_int_eq(int_at(mapped, "peak_bytes"), peak); \
    } while (0)

TEST(partial_unmaps_and_fixed_maps_split_a_range)
{
    json_t *mapped = tell("parts");
    assert_live_and_peak(mapped, 48 * MIB, 64 * MIB);
    assert_sites(mapped, "^take map_pool parts main", "live_bytes", 44 * MIB);
    assert_sites(mapped, "^take map_pool", "live_blocks", 3);
    assert_sites(mapped, "^take map_pool", "at_peak_bytes", 64 * MIB);
    assert_sites(mapped, "^take map_pool", "resident_bytes", 10 * MIB);
    assert_sites(mapped, "^map_over parts main", "live_bytes", 4 * MIB);
    assert_sites(mapped, "^map_over", "resident_bytes", 4 * MIB);
    assert_sites(mapped, "", "allocations", 2);
    ck_assert_int_eq(int_at(mapped, "resident_bytes"), 14 * MIB);
}

TEST(reserved_memory_counts_from_its_commit)
{
    json_t *mapped = tell("reserves");
    assert_live_and_peak(mapped, 28 * MIB, 40 * MIB);
    ck_assert_int_eq(int_at(mapped, "reserved_bytes"), 996 * MIB);
    assert_sites(mapped, "^commit", "live_bytes", 22 * MIB);
    assert_sites(mapped, "^commit", "allocated_bytes", 32 * MIB);
    assert_sites(mapped, "^map_over", "live_bytes", 6 * MIB);
}

TEST(moved_range_belongs_to_its_mover)
{
    json_t *mapped = tell("moves");
    assert_live_and_peak(mapped, 40 * MIB, 128 * MIB);
    assert_sites(mapped, "^resize", "live_bytes", 32 * MIB);
    assert_sites(mapped, "^moves", "live_bytes", 4 * MIB);
    assert_sites(mapped, "^take", "live_bytes", 4 * MIB);
}

TEST_EACH(break_counts_to_the_byte, settings)
{
    json_t *mapped = mapped_of(value_at(tell_with("breaks", settings[_i]), "0"));
    assert_live_and_peak(mapped, 900000, 1500000);
    assert_sites(mapped, "^move_break", "live_blocks", 1);
    assert_sites(mapped, "^breaks", "at_peak_bytes", 500000);
}

TEST(files_stand_apart_from_anonymous_memory)
{
    json_t *mapped = tell("kinds");
    assert_live_and_peak(mapped, 6 * MIB, 7 * MIB);
    ck_assert_int_eq(int_at(mapped, "file_bytes"), 3 * MIB);
    assert_sites(mapped, "^kinds main", "live_bytes", 6 * MIB);
}

static const char *const forking_stories[] = {"forks", "clones"};

TEST_EACH(child_starts_with_what_it_inherits, forking_stories)
{
    json_t *processes = tell_with(forking_stories[_i], NULL);
    assert_live_and_peak(mapped_of(value_at(processes, "0")), 64 * MIB, 64 * MIB);
    json_t *child = mapped_of(value_at(processes, "1"));
    assert_live_and_peak(child, 41 * MIB, 48 * MIB);
    ck_assert_int_eq(int_at(child, "inherited_bytes"), 48 * MIB);
    assert_sites(child, "^$", "live_bytes", 40 * MIB);
    assert_sites(child, "^take fork_by", "live_bytes", MIB);
}

TEST(vfork_child_maps_for_its_parent)
{
    assert_sites(tell("vforks"), "^take map_pool vforks", "live_bytes", 64 * MIB);
}

TEST_EACH(allocators_own_mappings_are_not_counted, settings)
{
    json_t *mapped = mapped_of(value_at(tell_with("allocates", settings[_i]), "0"));
    assert_live_and_peak(mapped, MIB, MIB);
    ck_assert_int_eq(int_at(mapped, "reserved_bytes"), 0);
}

TEST(threads_that_race_for_addresses_lose_nothing)
{
    json_t *mapped = tell("races");
    assert_sites(mapped, " race ", "live_bytes", 400 * (int64_t)PAGE);
    assert_sites(mapped, "", "live_blocks", 400);
}

TEST_EACH(signal_handlers_calls_are_counted, settings)
{
    json_t *mapped = mapped_of(value_at(tell_with("handles", settings[_i]), "0"));
    assert_sites(mapped, "^take map_in_handler", "live_bytes", 500 * (int64_t)PAGE);
    assert_sites(mapped, "", "live_blocks", 500);
}

/* The loader itself needs more room than that to bind a function. */
TEST(calls_need_little_stack)
{
    json_t *mapped = mapped_of(value_at(tell_with("cramps", "LD_BIND_NOW=1"), "0"));
    assert_sites(mapped, "^resize map_much", "live_bytes", 2 * MIB);
}

TEST(child_has_whole_figures_whatever_other_threads_were_doing)
{
    json_t *processes = tell_with("forks_amid_calls", NULL);
    ck_assert_uint_eq(json_array_size(processes), 21);
    for (size_t i = 1; i < json_array_size(processes); i++) {
        json_t *child = mapped_of(json_array_get(processes, i));
        ck_assert_int_ge(int_at(child, "live_bytes"), 64 * MIB);
        ck_assert_int_le(int_at(child, "live_bytes"), 64 * MIB + 3 * (int64_t)PAGE);
        ck_assert_int_eq(int_at(child, "peak_bytes"), int_at(child, "inherited_bytes") + MIB);
    }
}

TEST(heaptally_stays_out_of_the_programs_holes)
{
    assert_sites(tell("refills"), "^refills", "live_blocks", 64 * MIB / (int64_t)PAGE);
}

TEST(figures_are_counted_without_stacks)
{
    json_t *mapped = mapped_of(value_at(tell_with("parts", "HEAPTALLY_STACKS=none"), "0"));
    assert_sites(mapped, "^$", "live_bytes", 48 * MIB);
}

static int64_t highest_in_timeline(json_t *process)
{
    int64_t highest = 0;
    size_t i;
    json_t *point;
    json_array_foreach (value_at(process, "timeline"), i, point)
        highest = larger(highest, int_at(point, "mapped_peak_bytes"));
    return highest;
}

TEST(figures_survive_a_kill)
{
    struct job *job = JOB_START(.argv = ARGS(PROGRAM("mappings"), "holds"), .preload = true);
    job_await(job, "ready");
    kill(job->pid, SIGUSR1);
    ck_assert_int_eq(int_at(await_snapshot(PROFILES, job->pid, 1), "mapped.resident_bytes"),
                     48 * MIB);
    job_stop(job, SIGKILL);
    json_t *process = recovered_process(job->pid);
    ck_assert_int_eq(highest_in_timeline(process), 80 * MIB);
    ck_assert_int_eq(int_at(process, "timeline.-1.mapped_bytes"), 64 * MIB);
    json_t *mapped = mapped_of(process);
    assert_live_and_peak(mapped, 64 * MIB, 80 * MIB);
    assert_sites(mapped, "^take map_pool holds", "live_bytes", 64 * MIB);
    ck_assert_int_eq(int_at(mapped, "resident_bytes"), -1);
}

static void assert_same_figures(json_t *mapped, const char *name, json_t *expected,
                                const char *seed)
{
    const char *key;
    json_t *value;
    json_object_foreach (expected, key, value) {
        int64_t figure = strcmp(name, "mapped") == 0
                             ? int_at(mapped, key)
                             : sum_of_sites(mapped, textf("^%s ", name), key);
        ck_assert_msg(figure == json_integer_value(value),
                      "SEED=%s: %s of %s is %" PRId64 ", not %lld", seed, key, name, figure,
                      json_integer_value(value));
    }
}

TEST_TIMES(random_calls_agree_with_the_kernel, 3)
{
    const char *seed = getenv("SEED") ? getenv("SEED") : textf("%u", g_random_int());
    struct job *job = assert_status(RUN_PRELOADED(PROGRAM("random_mappings"), seed), 0);
    size_t round;
    json_t *expected;
    json_array_foreach (parse_json(job->out), round, expected) {
        const char *path = file_matching(textf(PROFILES "/*.snapshot-*%zu.json", round + 1));
        json_t *mapped = mapped_of(value_at(named_processes(path), "0"));
        const char *name;
        json_t *figures;
        json_object_foreach (expected, name, figures)
            assert_same_figures(mapped, name, figures, seed);
    }
}
