/* With no phase declared, the summary shows the program's own stages. */
#include "tests/support/test.h"

#define PHASED PROGRAM("phased")
#define MEASURE(...) RUN(HEAPTALLY, "run", "-o", PROFILES, __VA_ARGS__)

static const struct {
    const char *option;
    const char *program;
    const char *story;
    int status;
} runs[] = {
    {"--stacks=sampled", PHASED, "compiler", 0},
    {"--stacks=sampled", PROGRAM("phased-O2"), "compiler", 0},
    {"--stacks=all", PHASED, "compiler", 0},
    {"--allocator=native", PHASED, "compiler_in_thread", 0},
    {"--stacks=sampled", PHASED, "killed_compiler", 137},
};

/* 8, 15 and 4 MB. */
static void assert_stages(const char *text)
{
    assert_matches(text, "^Stage +From +Until +Highest\n"
                         "parse .* 7.6[2-4] MiB\n"
                         "optimise .* 14.3 MiB\n"
                         "emit .* 3.8[1-3] MiB\n\n");
}

TEST_EACH(stages_come_in_order_with_their_peaks, runs)
{
    struct job *job = MEASURE(runs[_i].option, runs[_i].program, runs[_i].story);
    assert_stages(assert_status(job, runs[_i].status)->err);
    assert_stages(quiet_output(ARGS(HEAPTALLY, "report", PROFILES)));
}

TEST(the_report_of_a_bare_preload_has_them)
{
    assert_status(RUN_PRELOADED(PHASED, "compiler"), 0);
    assert_stages(quiet_output(ARGS(HEAPTALLY, "report", PROFILES)));
}

TEST(the_largest_of_several_processes_has_them)
{
    assert_stages(assert_status(MEASURE("sh", "-c", PHASED " compiler; true"), 0)->err);
}

TEST(a_heavy_stage_shows_its_parts_and_trifles_do_not_count)
{
    assert_matches(
        assert_status(MEASURE("--stacks=all", PHASED, "nested_compiler"), 0)->err,
        "Highest\nparse .*\nback_end .* 14.3 MiB\n  optimise .* 14.3 MiB\n  emit .* 3.8. MiB\n");
    ck_assert_uint_lt(json_array_size(value_at(final_process(PROFILES), "call_tree.sightings")),
                      200);
}

static const char *const modes[] = {"--stacks=sampled", "--stacks=all", "--stacks=none"};

TEST_EACH(a_loop_has_none_and_does_not_lengthen_the_profile, modes)
{
    assert_lacks(assert_status(MEASURE(modes[_i], PHASED, "event_loop"), 0)->err, "Stage");
    ck_assert_uint_lt(json_array_size(value_at(final_process(PROFILES), "call_tree.sightings")),
                      20);
}

TEST(declared_phases_take_their_place)
{
    struct job *job = assert_status(MEASURE("--phase-at=emit", PHASED, "compiler"), 0);
    assert_lacks(job->err, "Stage");
}
