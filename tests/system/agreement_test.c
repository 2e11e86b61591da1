/* Figures that stand beside each other agree. Those within one profile are held to
 * tests/support/identities.c in every suite. */
#include "tests/support/test.h"

static const char *summary_of(const char *story)
{
    return assert_status(RUN(HEAPTALLY, "run", "-o", PROFILES, PROGRAM("contradictions"), story), 0)
        ->err;
}

static const char *const forks[] = {"child_adds", "child_replaces"};

TEST_EACH(a_childs_holders_make_up_the_peak_above_them, forks)
{
    const char *text = summary_of(forks[_i]);
    assert_matches(text, "^Peak heap +15.0 MiB in contradictions");
    assert_matches(text, "^ +15.0 MiB 100%  childs_part");
    assert_lacks(text, "(inherited)");
    assert_matches(quiet_output(ARGS(HEAPTALLY, "report", PROFILES)),
                   "Of 25.0 MiB in all, with each process at its own peak:\n"
                   " +15.0 MiB  60%  childs_part");
}

TEST(a_childs_mappers_make_up_the_mapped_peak_above_them)
{
    const char *text = summary_of("child_maps");
    assert_matches(text, "^Mapped +15.0 MiB in contradictions");
    assert_matches(text, "^Mapped by +15.0 MiB 100%  map_and_fill");
    assert_lacks(text, "(inherited)");
}

static const char *const pools[] = {"threads_keep", "threads_free"};

TEST_EACH(an_arenas_small_peak_is_of_all_its_threads, pools)
{
    summary_of(pools[_i]);
    json_t *process = final_process(PROFILES);
    int64_t peak = int_at(row_named(process, "arenas", "filler"), "small.peak_bytes");
    ck_assert_int_le(peak, 2000000);
    ck_assert_int_ge(peak, 2000000 - int_at(process, "totals.peak_error_bytes"));
}

TEST(estimated_sites_add_up_to_the_exact_totals)
{
    summary_of("deep_stacks");
    json_t *process = final_process(PROFILES);
    json_t *sites = value_at(process, "sites");
    ck_assert(json_is_true(value_at(sites, "0.estimated")));
    ck_assert_int_eq(sum_of(sites, "live_bytes"), 2600000);
    ck_assert_int_eq(sum_of(sites, "at_peak_bytes"), 2602500);
}

static const char *const falsified[] = {
    "totals.frees",       "totals.peak_bytes",     "small.live_bytes",  "arenas.0.allocations",
    "sites.0.live_bytes", "epochs.0.after_bytes",  "mapped.live_bytes", "residency.stack_bytes",
    "memory.rss_bytes",   "timeline.0.peak_bytes",
};

TEST_EACH(a_false_figure_breaks_an_identity, falsified)
{
    assert_status(RUN(HEAPTALLY, "run", "--allocator=native", "-o", PROFILES, PROGRAM("acts_out"),
                      "keep", "5000"),
                  0);
    json_t *process = final_process(PROFILES);
    ck_assert_str_eq(broken_identities(process), "");
    json_integer_set(value_at(process, falsified[_i]), int_at(process, falsified[_i]) + 1024 * MIB);
    assert_contains(broken_identities(process), strrchr(falsified[_i], '.') + 1);
}
