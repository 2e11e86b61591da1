/* --phase-at makes phases of functions. */
#include "tests/support/checks.h"

#define PHASED PROGRAM("phased")
#define MEASURE(...) RUN(HEAPTALLY, "run", "-o", PROFILES, __VA_ARGS__)

static const char *const builds[] = {PHASED, PROGRAM("phased-O2")};

static int64_t figure(json_t *process, const char *phase, const char *key)
{
    return int_at(row_named(process, "phases", phase), key);
}

static void assert_phase(json_t *process, const char *name, int64_t allocated, int64_t rise)
{
    ck_assert_int_eq(figure(process, name, "allocated_bytes"), allocated);
    ck_assert_int_eq(figure(process, name, "rise_bytes"), rise);
}

static json_t *process_of(struct job *job)
{
    assert_status(job, 0);
    json_t *process = final_process(PROFILES);
    assert_tables_add_up(process);
    ck_assert_uint_eq(json_array_size(value_at(process, "warnings")), 0);
    return process;
}

TEST_EACH(functions_and_inlined_ones_are_phases, builds)
{
    struct job *job = MEASURE("--phase-at=parse", "--phase-at=opt?mise", "--phase-at=emit",
                              "--phase-at=fold_*", builds[_i], "compiler");
    json_t *process = process_of(job);
    assert_phase(process, "parse", 8000000, 8000000);
    assert_phase(process, "optimise", 10000000, 13000000);
    assert_phase(process, "fold_constants", 3000000, 3000000);
    assert_phase(process, "emit", 4000000, 4000000);
    int64_t before = figure(process, "startup", "live_bytes");
    ck_assert_int_eq(figure(process, "parse", "peak_bytes"), before + 8000000);
    ck_assert_int_eq(figure(process, "optimise", "peak_bytes"), before + 15000000);
    ck_assert_int_eq(figure(process, "emit", "peak_bytes"), before + 4000000);
    ck_assert_int_eq(figure(process, "parse", "at_peak_bytes"), 2000000);
    ck_assert_int_eq(figure(process, "optimise", "entries"), 1);
    json_t *span = find_row(value_at(process, "spans"), "phase", "fold_constants");
    ck_assert_int_eq(int_at(span, "start_bytes"), before + 12000000);
    ck_assert_int_eq(int_at(span, "depth"), 2);
    assert_matches(job->err, "^emit +0 B .* 3.81 MiB$");
}

TEST(a_phase_has_the_holders_at_its_own_peak)
{
    process_of(MEASURE("--phase-at=parse", "--phase-at=emit", PHASED, "compiler"));
    struct job *job = RUN(HEAPTALLY, "report", "--at=phase:emit", "--format=folded", PROFILES);
    assert_matches(assert_status(job, 0)->out, ";emit;fill.* 4000000$");
}

TEST_EACH(a_phase_holds_beyond_the_frames_that_are_kept, builds)
{
    json_t *process = process_of(MEASURE("--phase-at=shallow", builds[_i], "deep"));
    assert_phase(process, "shallow", 10000, 10000);
    ck_assert_int_eq(figure(process, "main", "allocated_bytes"), 5000);
}

TEST(in_recursion_the_innermost_has_the_block)
{
    json_t *process = process_of(MEASURE("--phase-at=even", "--phase-at=odd", PHASED, "recursion"));
    assert_phase(process, "even", 301000, 901000);
    ck_assert_int_eq(figure(process, "odd", "allocated_bytes"), 600000);
}

TEST(each_thread_is_in_its_own_phase)
{
    json_t *process = process_of(
        MEASURE("--phase-at=reader", "--phase-at=writer", "--peak=exact", PHASED, "two_threads"));
    assert_phase(process, "reader", 1000000, 1000000);
    assert_phase(process, "writer", 3000000, 3000000);
    ck_assert_int_ge(figure(process, "main", "allocated_bytes"), 9000000);
    /* The reader has not returned when the heap goes on to 13 MB, but allocates no more. */
    ck_assert_int_gt(figure(process, "reader", "peak_bytes"), 3600000);
    ck_assert_int_lt(figure(process, "reader", "peak_bytes"), 4100000);
    json_t *moment = find_row(value_at(process, "moments"), "phase", "reader");
    ck_assert(!moment || int_at(moment, "live_bytes") < 4100000);
}

TEST(a_forked_child_goes_on_in_the_phase)
{
    assert_status(MEASURE("--phase-at=split", PHASED, "split"), 0);
    json_t *processes = final_processes(PROFILES);
    assert_phase(json_array_get(processes, 0), "split", 7000, 7000);
    assert_phase(json_array_get(processes, 1), "split", 3000, 3000);
}

TEST(mapped_memory_has_the_phase_of_its_stack)
{
    json_t *process = process_of(MEASURE("--phase-at=map", PHASED, "map"));
    int64_t phase = int_at(process, "call_tree.mapped_rows.-1.phase");
    ck_assert_str_eq(string_at(process, textf("phases.%ld.name", phase)), "map");
}

TEST(a_plugin_of_a_program_that_a_script_starts_is_searched)
{
    assert_says(MEASURE("--phase-at=load_tables", "sh", "-c",
                        PHASED " plugin " PROGRAM("phased_plugin.so") "; true"),
                0, "Highest main");
    assert_phase(find_row(final_processes(PROFILES), "program", "phased"), "load_tables", 12345,
                 12345);
}

TEST(phases_outlive_a_kill)
{
    struct job *job = MEASURE("--phase-at=parse", "--phase-at=emit", PHASED, "killed_compiler");
    assert_says(job, 137, "in phase emit");
    assert_phase(final_process(PROFILES), "emit", 4000000, 4000000);
}

TEST(a_pattern_that_matches_nothing_is_an_error_with_near_names)
{
    assert_says(MEASURE("--phase-at=parse", "--phase-at=optimize", PHASED, "compiler"), 2,
                "no function matches 'optimize'; did you mean 'optimise'");
    assert_says(MEASURE("--phase-at=TestBody", PROGRAM("google_tests")), 2, "_Test::TestBody'");
    assert_says(MEASURE("--phase-at=qqqq*", PHASED, "compiler"), 2, "a stripped program needs");
    assert_says(COMPARE("--update", "--phase-at=fold_konstants", PHASED, "compiler"), 2,
                "did you mean 'fold_constants'");
    ck_assert(!file_exists(BASELINE));
}

TEST(a_program_that_runs_on_gets_an_early_warning)
{
    struct job *job =
        JOB_START(.argv = ARGS(HEAPTALLY, "run", "-o", PROFILES, "--phase-at=qqqq", "cat"));
    job_await(job, "--phase-at: so far no function matches 'qqqq'");
    assert_status(job_finish(job), 2);
}

TEST(each_google_test_has_a_row_with_its_whole_name)
{
    struct job *job = MEASURE("--phase-at=*::TestBody", PROGRAM("google_tests"));
    process_of(job);
    assert_matches(job->err, "^Store_Loads_Test::TestBody +28.6 MiB +0 B +28.6 MiB");
    assert_matches(job->err, "^Store_Indexes_Test::TestBody +0 B +0 B +1.91 MiB");
    assert_matches(quiet_output(ARGS(HEAPTALLY, "report", PROFILES)),
                   "^Store_Indexes_Test::TestBody\n +0 B +0% +0 B +1 +1.91 MiB");
}

TEST(a_process_that_gets_no_answer_runs_on_and_says_so)
{
    /* The secret's last character is changed. */
    const char *script = "HEAPTALLY_PHASE_SOURCE=${HEAPTALLY_PHASE_SOURCE%?}x " PHASED " compiler";
    assert_says(CHECK("--leaks", "--phase-at=*malloc", "sh", "-c", script), 3,
                "phased was not measured in full: the process could not reach the heaptally");
}

TEST(check_names_the_google_test_that_grew)
{
    RECORD("--phase-at=*::TestBody", PROGRAM("google_tests"));
    assert_contains(file_text(BASELINE), "[phase \"Store_Loads_Test::TestBody\"]");
    assert_status(COMPARE("--phase-at=*::TestBody", PROGRAM("google_tests")), 0);
    g_setenv("PERCENT", "103", TRUE);
    struct job *job = COMPARE("--phase-at=*::TestBody", PROGRAM("google_tests"));
    assert_says(job, 1,
                "phase \"Store_Indexes_Test::TestBody\" Baseline Now Change Limit "
                "peak rise 1.91 MiB 1.96 MiB +3.0%");
    assert_says(job, 1, "allocated in build_index (google_tests.cpp:");
    ck_assert_int_eq(count_occurrences(job->err, "Baseline"), 1);
}

TEST(check_and_budgets_gate_a_stage_below_the_peak)
{
    RECORD("--phase-at=emit", PROGRAM("phased-O2"), "compiler");
    assert_says(COMPARE("--phase-at=emit", PROGRAM("phased-O2"), "compiler", "4120"), 1,
                "phase \"emit\" Baseline Now Change Limit peak rise 3.81 MiB 3.93 MiB +3.0%");
    file_put("budget.ini", "[phase emit]\npeak = 4MB\n");
    assert_status(CHECK("--budget=budget.ini", "--phase-at=emit", PHASED, "compiler"), 0);
    assert_status(CHECK("--budget=budget.ini", "--phase-at=emit", PHASED, "compiler", "4001"), 1);
}
