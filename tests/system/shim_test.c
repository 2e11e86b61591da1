/* The preload on programs whose every call is known. */
#include "tests/support/test.h"

static const char *const modes[] = {
    "HEAPTALLY_ALLOCATOR=jemalloc",
    "HEAPTALLY_ALLOCATOR=native",
    "HEAPTALLY_STACKS=all",
    "HEAPTALLY_PEAK=exact",
};

static struct job *play(const char *story, const char *mode)
{
    return assert_status(
        JOB_RUN(.argv = ARGS(PROGRAM("known_calls"), story), .preload = true, .env = ARGS(mode)),
        0);
}

static json_t *outcome_of(const char *story, const char *mode)
{
    play(story, mode);
    json_t *process = final_process(PROFILES);
    assert_tables_add_up(process);
    return process;
}

static int64_t phase_figure(json_t *process, const char *phase, const char *key)
{
    return int_at(row_named(process, "phases", phase), key);
}

TEST_EACH(every_entry_point_is_counted, modes)
{
    json_t *process = outcome_of("entry_points", modes[_i]);
    ck_assert_int_eq(int_at(process, "totals.allocations"), 14);
    ck_assert_int_eq(int_at(process, "totals.allocated_bytes"), 9392);
    ck_assert_int_eq(int_at(process, "totals.frees"), 5);
    ck_assert_int_eq(int_at(process, "totals.live_bytes"), 8892);
}

TEST_EACH(edges_behave_as_glibc_and_failures_count_only_as_failed, modes)
{
    assert_status(RUN(PROGRAM("known_calls"), "edges"), 0);
    json_t *process = outcome_of("edges", modes[_i]);
    ck_assert_int_eq(int_at(process, "totals.failed"), 7);
    ck_assert_int_eq(int_at(process, "totals.allocations"), 4098);
    ck_assert_int_eq(int_at(process, "totals.frees"), 4098);
    ck_assert_int_eq(int_at(process, "totals.peak_bytes"), 4096);
    ck_assert_int_eq(int_at(process, "totals.live_rounding_bytes"), 0);
}

TEST_EACH(page_that_passes_to_another_size_class_is_counted_as_that, modes)
{
    struct job *job = assert_status(
        JOB_RUN(.argv = ARGS(PROGRAM("changes_sizes")), .preload = true, .env = ARGS(modes[_i])),
        0);
    json_t *process = final_process(PROFILES);
    ck_assert_str_eq(job->out, textf("%ld calls, %ld bytes", int_at(process, "totals.allocations"),
                                     int_at(process, "totals.allocated_bytes")));
    ck_assert_int_eq(int_at(process, "totals.live_bytes"), 0);
    ck_assert_int_eq(int_at(process, "totals.live_rounding_bytes"), 0);
}

TEST_EACH(any_program_has_three_phases, modes)
{
    json_t *process = outcome_of("automatic", modes[_i]);
    ck_assert_int_eq(phase_figure(process, "startup", "live_bytes"), 111);
    ck_assert_int_eq(phase_figure(process, "main", "live_bytes"), 222);
    ck_assert_int_eq(phase_figure(process, "exit", "live_bytes"), 333);
}

TEST_EACH(block_belongs_to_the_innermost_phase, modes)
{
    json_t *process = outcome_of("phases", modes[_i]);
    ck_assert_int_eq(phase_figure(process, "load", "at_peak_bytes"), 50000);
    ck_assert_int_eq(phase_figure(process, "load", "live_bytes"), 40);
    ck_assert_int_eq(phase_figure(process, "index", "at_peak_bytes"), 20000);
    ck_assert_int_eq(phase_figure(process, "index", "live_bytes"), 300);
    ck_assert_int_eq(int_at(find_row(value_at(process, "spans"), "phase", "index"), "spike_bytes"),
                     19700);
}

TEST(misused_phases_are_reported_and_harm_nothing)
{
    struct job *job = play("misuse", modes[0]);
    json_t *process = final_process(PROFILES);
    ck_assert_int_eq(phase_figure(process, "\"\\\n\033]0;title\a\\xff\\xc2", "live_bytes"), 5600);
    assert_contains(job->err, "heaptally_phase_end");
    assert_contains(job->err, "nested too deeply");
    assert_lacks(job->err, "\033");
    ck_assert(g_utf8_validate(job->err, -1, NULL));
}

TEST(thread_takes_its_blocks_to_a_name_set_late)
{
    struct job *job = play("names", modes[0]);
    json_t *process = final_process(PROFILES);
    const char *const names[] = {"setname", "prctl", "\"\\\n\033[2J\\xff"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ck_assert_int_eq(int_at(row_named(process, "arenas", names[i]), "live_bytes"), 1024);
    assert_lacks(job->err, "\033");
}

TEST_EACH(forked_child_goes_on_in_its_phase_and_shows_what_it_inherited, modes)
{
    play("fork", modes[_i]);
    json_t *processes = final_processes(PROFILES);
    json_t *child = value_at(processes, "1");
    ck_assert_int_eq(int_at(processes, "0.totals.live_bytes"), 7012);
    ck_assert_int_eq(int_at(child, "totals.inherited_bytes"), 7012);
    ck_assert_int_eq(int_at(child, "totals.allocations"), 2);
    ck_assert_int_eq(int_at(child, "totals.peak_bytes"), 7512);
    ck_assert_int_eq(phase_figure(child, "inherited", "live_bytes"), 12);
    ck_assert_int_eq(phase_figure(child, "serve", "live_bytes"), 500);
    ck_assert_int_eq(phase_figure(child, "main", "live_bytes"), 30);
    ck_assert_uint_eq(json_array_size(json_object_get(child, "warnings")), 0);
}

static const char *const awkward_endings[][4] = {
    {"ls", "/", NULL},                 /* closes stderr in an exit handler */
    {"sort", "/no/such/file", NULL},   /* the same, after an exit from inside libc */
    {"dash", "-c", "true", NULL},      /* leaves by _exit */
    {"dash", "-c", "ls /; exec ls /"}, /* only the root speaks, once */
};

TEST_EACH(summary_appears_once_however_the_program_ends, awkward_endings)
{
    struct job *job = JOB_RUN(.argv = awkward_endings[_i], .preload = true);
    ck_assert_int_eq(count_occurrences(job->err, "Peak heap"), 1);
}

TEST(idle_program_is_dumped_at_once_and_goes_on)
{
    struct job *job = JOB_START(.argv = ARGS("cat"), .preload = true);
    job_send(job, "before\n");
    job_await(job, "before");
    kill(job->pid, SIGUSR1);
    ck_assert_str_eq(string_at(await_snapshot(PROFILES, job->pid, 1), "state"), "running");
    job_await(job, "Peak heap");
    job_send(job, "after\n");
    ck_assert_str_eq(assert_status(job_finish(job), 0)->out, "before\nafter\n");
}

TEST(bad_setting_and_unwritable_folder_are_named_and_not_fatal)
{
    sandbox_private_shared_memory("size=64m");
    struct job *job =
        JOB_RUN(.argv = ARGS("true"), .preload = true,
                .env = ARGS("HEAPTALLY_PEAK=maybe", "HEAPTALLY_OUTPUT=/proc/nowhere"));
    assert_status(job, 0);
    assert_contains(job->err, "HEAPTALLY_PEAK");
    assert_contains(job->err, "cannot save the profile in /proc/nowhere");
    ck_assert_str_eq(string_at(recovered_process(job->pid), "state"), "exited");
}

TEST(closed_pipe_on_stderr_raises_no_signal)
{
    struct job *job =
        RUN_SHELL("mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; LD_PRELOAD=" SHIM " /bin/true 2>&4");
    assert_status(job, 0);
}

static const char *const filtering[][3] = {
    {PROGRAM("filters_system_calls"), NULL},
    {PROGRAM("filters_system_calls"), "as libseccomp does"},
};

TEST_EACH(program_that_filters_its_system_calls_lives_and_leaves_its_figures, filtering)
{
    struct job *job = assert_status(JOB_RUN(.argv = filtering[_i], .preload = true), 0);
    assert_contains(job->err, textf("heaptally report %d", job->pid));
    json_t *process = recovered_process(job->pid);
    ck_assert_str_eq(string_at(process, "state"), "exited");
    ck_assert_int_eq(int_at(process, "totals.live_bytes"), 4001000);
}

TEST(only_the_root_speaks_even_without_shared_memory)
{
    sandbox_private_shared_memory("size=4k");
    struct job *job = assert_status(RUN_PRELOADED("dash", "-c", "ls /; ls /; true"), 0);
    ck_assert_int_eq(count_occurrences(job->err, "Peak heap"), 1);
}

static const char *const signal_stories[] = {"jump", "newborn", "parked"};

TEST_EACH(signal_at_an_awkward_moment_loses_nothing, signal_stories)
{
    assert_status(RUN_PRELOADED(PROGRAM("meets_signals"), signal_stories[_i]), 0);
    json_t *processes = final_processes(PROFILES);
    ck_assert_uint_gt(json_array_size(processes), 0);
    for (size_t i = 0; i < json_array_size(processes); i++) {
        json_t *process = json_array_get(processes, i);
        ck_assert_int_eq(int_at(process, "totals.live_bytes") / 4001, 1000);
        const char *warnings = keep(json_dumps(json_object_get(process, "warnings"), 0));
        assert_lacks(warnings, "private memory");
    }
}

TEST(programs_that_are_not_profiled_do_not_fill_shared_memory)
{
    sandbox_private_shared_memory("size=64m");
    struct job *job = RUN_PRELOADED(
        "dash", "-c", "for i in $(seq 600); do LD_PRELOAD= /bin/true; done; ls /dev/shm/* | wc -l");
    ck_assert_int_lt(g_ascii_strtoll(assert_status(job, 0)->out, NULL, 10), 500);
}

TEST(new_pid_namespace_with_the_outer_proc_keeps_its_names)
{
    assert_status(
        RUN("unshare", "-rpf", "env", "HEAPTALLY_OUTPUT=" PROFILES, "LD_PRELOAD=" SHIM, "ls"), 0);
    json_t *process = final_process(PROFILES);
    ck_assert_int_eq(int_at(process, "pid"), 1);
    ck_assert_str_eq(string_at(process, "arenas.0.name"), "ls");
}
