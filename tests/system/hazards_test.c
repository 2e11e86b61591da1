/* Runs every program in tests/hazards in every mode. It must behave as it does without the shim,
 * and its profile must show the figure in its first comment. The racy ones run again with a new
 * seed, or with $SEED, in $REPEAT rounds. */
#include "tests/support/seeds.h"
#include "tests/support/test.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>

enum { KEPT_BLOCKS = 1000, KEPT_BYTES = KEPT_BLOCKS * 4001 };

/* What the runtimes hold on to, by valgrind's count. It shifts a little with the lengths of paths
 * and the number of libraries, but by far less than any of the programs' own blocks. */
enum {
    THREAD_BYTES = 272,
    LOADER_BYTES = __GLIBC_PREREQ(2, 35) ? 2304 : 0, /* a table for _dl_find_object */
    LIBGCC_BYTES = LOADER_BYTES + 1822,
    CXX_POOL_BYTES = LIBSTDCXX_RELEASE >= 13 ? 73728 : 72704,
    RUNTIME_SLACK_BYTES = 1000,
};

struct hazard {
    const char *name;
    int64_t runtime_bytes; /* live besides the kept blocks; with none, the figure is exact */
    int other_images;      /* how many profiles show 100 blocks of 5,001 bytes as their own */
    int status;
    const char *complaint; /* expected on stderr */
    const char *warning;   /* part of one that its profile must have */
    const char *may_warn;  /* part of one that it has in some modes, or for some users */
    bool racy;
    bool may_leave_record; /* cannot write its profile */
    bool keeps_pointers;   /* to its blocks, which the others lose */
    bool asks_for_gigabytes;
};

#define UNKNOWN_HEAP "the leak scan cannot tell this allocator's own memory"

static const struct hazard hazards[] = {
    {.name = "address_space_limit", .may_warn = "heaptally ran out of memory"},
    {.name = "allocate_outside_main", .runtime_bytes = 632},
    {.name = "asks_for_too_much", .asks_for_gigabytes = true},
    {.name = "cancel_and_throw", .runtime_bytes = CXX_POOL_BYTES + LOADER_BYTES + 13225},
    {.name = "cancellation_pending", .runtime_bytes = LIBGCC_BYTES + THREAD_BYTES},
    {.name = "chdir_and_drop_privileges",
     .may_warn = "could not search all shared memory",
     .may_leave_record = true},
    {.name = "children_without_exec", .other_images = 1, .keeps_pointers = true},
    {.name = "closes_stderr_at_exit"},
    {.name = "daemon_reuses_descriptors", .runtime_bytes = THREAD_BYTES},
    {.name = "deepbind_free", .runtime_bytes = LOADER_BYTES + 1535},
    {.name = "detaching_daemon", .other_images = 1, .racy = true},
    {.name = "dlclose_before_exit", .runtime_bytes = LOADER_BYTES},
    {.name = "dlopen_while_allocating", .runtime_bytes = 2 * LOADER_BYTES + 816, .racy = true},
    {.name = "double_free",
     .status = 128 + SIGABRT,
     .complaint = "double free",
     .may_leave_record = true},
    {.name = "dynamic_tls", .runtime_bytes = 2 * LOADER_BYTES},
    {.name = "errno_preserved", .runtime_bytes = THREAD_BYTES},
    {.name = "exec_chain", .other_images = 9},
    {.name = "exit_without_handlers", .other_images = 2},
    {.name = "exits_from_signal_handler", .racy = true},
    {.name = "file_size_limit", .runtime_bytes = THREAD_BYTES, .warning = "private memory"},
    {.name = "fills_shared_memory", .warning = "private memory"},
    {.name = "first_call_after_vfork", .runtime_bytes = 4 * THREAD_BYTES, .racy = true},
    {.name = "fork_during_stdio", .runtime_bytes = 2 * THREAD_BYTES, .racy = true},
    {.name = "fork_while_allocating", .runtime_bytes = 2 * THREAD_BYTES, .racy = true},
    {.name = "jemalloc_extended_api", .runtime_bytes = CXX_POOL_BYTES, .may_warn = UNKNOWN_HEAP},
    {.name = "main_thread_exits_first", .runtime_bytes = LIBGCC_BYTES + THREAD_BYTES, .racy = true},
    {.name = "mallinfo_and_trim"},
    {.name = "many_short_threads", .runtime_bytes = CXX_POOL_BYTES + THREAD_BYTES},
    {.name = "new_handler_and_aligned_new", .runtime_bytes = CXX_POOL_BYTES},
    {.name = "odd_alignments_and_pvalloc"},
    {.name = "own_sigusr1_handler", .racy = true},
    {.name = "pointer_from_glibc"},
    {.name = "raw_fork_while_allocating", .runtime_bytes = 2 * THREAD_BYTES, .racy = true},
    {.name = "replaces_operator_new", .runtime_bytes = CXX_POOL_BYTES},
    {.name = "resets_sigusr1"},
    {.name = "resized_across_threads",
     .runtime_bytes = 4 * THREAD_BYTES,
     .racy = true,
     .keeps_pointers = true},
    {.name = "signal_stack_and_coroutines", .runtime_bytes = THREAD_BYTES},
    {.name = "sigwait_and_signalfd", .racy = true},
    {.name = "spawned_children", .other_images = 2},
    {.name = "tiny_thread_stacks", .runtime_bytes = THREAD_BYTES},
    {.name = "unshare_namespaces"},
    {.name = "usable_size_written_in_full", .keeps_pointers = true},
    {.name = "wraps_libc_functions", .runtime_bytes = THREAD_BYTES, .racy = true},
    {.name = "zero_and_oversized_requests"},
};

/* What one run left. */
struct outcome {
    const struct hazard *hazard;
    const char *label;
    json_t *process;
    bool recovered; /* from its record, for want of a profile */
};

#define EXPECT(outcome, condition) ck_assert_msg(condition, "%s: not " #condition, (outcome)->label)

static bool has_warning(json_t *process, const char *part)
{
    size_t index;
    json_t *warning;
    json_array_foreach (json_object_get(process, "warnings"), index, warning) {
        if (part && strstr(json_string_value(warning), part))
            return true;
    }
    return false;
}

static void check_leaks(const struct outcome *outcome)
{
    json_t *leaks = json_object_get(outcome->process, "leaks");
    EXPECT(outcome, !leaks == outcome->recovered);
    if (!leaks)
        return;
    EXPECT(outcome, !json_is_true(json_object_get(leaks, "incomplete")));
    EXPECT(outcome, int_at(leaks, "lost_bytes") + int_at(leaks, "reachable_bytes") ==
                        int_at(outcome->process, "totals.live_bytes"));
    /* The runtimes lose nothing. A stale pointer can hide one of the hazard's blocks. */
    int64_t most = outcome->hazard->keeps_pointers ? 0 : KEPT_BLOCKS;
    int64_t least = has_warning(outcome->process, UNKNOWN_HEAP) ? 0 : most * 9 / 10;
    int64_t lost = int_at(leaks, "lost_blocks");
    ck_assert_msg(lost >= least && lost <= most, "%s: %" PRId64 " blocks lost", outcome->label,
                  lost);
}

/* With no error allowed, assert_tables_add_up has held each table to the peak's very byte. */
static void check_exact_peak(const struct outcome *outcome)
{
    json_t *totals = value_at(outcome->process, "totals");
    EXPECT(outcome, int_at(totals, "peak_error_bytes") == 0);
    EXPECT(outcome, int_at(totals, "peak_bytes") >= int_at(totals, "live_bytes"));
}

/* The kept blocks alone pass it, so each hazard takes a snapshot inside one of its heap calls. */
static void check_low_limit(const struct outcome *outcome)
{
    json_t *limit = json_object_get(outcome->process, "limit");
    EXPECT(outcome, limit && int_at(limit, "limit_bytes") == 2 * MIB);
    /* Other threads go on while the figure is noted. */
    int64_t slack_bytes = sum_of(value_at(outcome->process, "arenas"), "threads") > 1 ? MIB / 2 : 0;
    int64_t room_bytes = 2 * MIB - int_at(limit, "live_bytes");
    EXPECT(outcome, room_bytes >= -slack_bytes);
    EXPECT(outcome, int_at(limit, "request_bytes") > room_bytes - slack_bytes);
    if (!outcome->recovered)
        EXPECT(outcome, find_row(load_processes(PROFILES "/*.snapshot-*"), "label", "limit"));
}

static void check_high_limit(const struct outcome *outcome)
{
    json_t *limit = json_object_get(outcome->process, "limit");
    EXPECT(outcome, !limit == !outcome->hazard->asks_for_gigabytes);
    if (limit)
        EXPECT(outcome, int_at(limit, "request_bytes") > 1024 * MIB);
}

#define JEMALLOC "HEAPTALLY_ALLOCATOR=jemalloc"
#define NATIVE "HEAPTALLY_ALLOCATOR=native"

static const struct mode {
    const char *env[4];
    void (*check)(const struct outcome *outcome);
} modes[] = {
    {.env = {JEMALLOC, "HEAPTALLY_STACKS=sampled"}},
    {.env = {JEMALLOC, "HEAPTALLY_STACKS=all"}},
    {.env = {NATIVE, "HEAPTALLY_STACKS=sampled"}},
    {.env = {NATIVE, "HEAPTALLY_STACKS=all"}},
    {{JEMALLOC, "HEAPTALLY_LEAKS=1"}, check_leaks},
    {{NATIVE, "HEAPTALLY_LEAKS=1"}, check_leaks},
    {{JEMALLOC, "HEAPTALLY_PEAK=exact"}, check_exact_peak},
    {{JEMALLOC, "HEAPTALLY_LIMIT=2M", "HEAPTALLY_ON_LIMIT=snapshot"}, check_low_limit},
    {{NATIVE, "HEAPTALLY_LIMIT=1G", "HEAPTALLY_ON_LIMIT=fail"}, check_high_limit},
};

static void assert_kept_blocks(const char *label, json_t *process, int64_t runtime_bytes)
{
    int64_t blocks = int_at(process, "totals.live_blocks");
    int64_t bytes = int_at(process, "totals.live_bytes");
    bool right = runtime_bytes ? llabs(bytes - KEPT_BYTES - runtime_bytes) <= RUNTIME_SLACK_BYTES
                               : bytes == KEPT_BYTES && blocks == KEPT_BLOCKS;
    ck_assert_msg(right, "%s: %" PRId64 " bytes live in %" PRId64 " blocks, not %" PRId64, label,
                  bytes, blocks, KEPT_BYTES + runtime_bytes);
    assert_tables_add_up(process);
}

static int count_other_images(json_t *processes)
{
    int count = 0;
    for (size_t i = 0; i < json_array_size(processes); i++) {
        json_t *process = json_array_get(processes, i);
        assert_tables_add_up(process);
        count += int_at(process, "totals.allocations") == 100 &&
                 int_at(process, "totals.allocated_bytes") == 500100;
    }
    return count;
}

static void check_warnings(const struct outcome *outcome)
{
    json_t *warnings = json_object_get(outcome->process, "warnings");
    bool warned = has_warning(outcome->process, outcome->hazard->warning);
    size_t expected = (size_t)warned + has_warning(outcome->process, outcome->hazard->may_warn);
    EXPECT(outcome, warned || !outcome->hazard->warning);
    ck_assert_msg(json_array_size(warnings) == expected, "%s warned: %s", outcome->label,
                  (char *)keep(json_dumps(warnings, 0)));
}

static void check_profiles(const struct hazard *hazard, const struct mode *mode,
                           const struct job *job)
{
    json_t *processes = final_processes(PROFILES);
    struct outcome outcome = {.hazard = hazard, .label = job->name};
    outcome.recovered = hazard->may_leave_record && json_array_size(processes) == 0;
    outcome.process =
        outcome.recovered ? recovered_process(job->pid) : process_with_pid(processes, job->pid);
    assert_kept_blocks(job->name, outcome.process, hazard->runtime_bytes);

    int others = count_other_images(processes);
    ck_assert_msg(!hazard->other_images || others == hazard->other_images,
                  "%s: %d other images have the right figure", job->name, others);
    check_warnings(&outcome);
    if (mode->check)
        mode->check(&outcome);
}

static void check_mode(const struct hazard *hazard, const struct job *native,
                       const struct mode *mode)
{
    const char *label =
        textf("%s %s", (char *)keep(g_strjoinv(" ", (char **)mode->env)), hazard->name);
    struct job *job = JOB_START(.argv = ARGS(native->name), .preload = true, .env = mode->env);
    job->name = label;
    assert_status(job_finish(job), native->status);
    ck_assert_msg(strcmp(job->out, native->out) == 0, "%s printed:\n%s", label, job->out);
    if (hazard->complaint)
        assert_contains(job->err, hazard->complaint);
    check_profiles(hazard, mode, job);
    assert_status(RUN("rm", "-rf", PROFILES), 0);
}

/* In an emulator each hazard runs in the first mode, and the hazards take turns with the others. */
static bool has_time_for(const struct hazard *hazard, size_t mode)
{
    return !IS_EMULATED || mode == 0 || mode % 4 == (size_t)(hazard - hazards) % 4;
}

static void check_hazard(const struct hazard *hazard)
{
    sandbox_private_shared_memory("size=64m");
    struct job *native = assert_status(RUN(textf(HAZARD("%s"), hazard->name)), hazard->status);
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (has_time_for(hazard, i))
            check_mode(hazard, native, &modes[i]);
}

TEST_EACH(hazard_is_unharmed_and_counted, hazards)
{
    check_hazard(&hazards[_i]);
}

TEST_TIMES(racy_hazards_pass_with_other_timing, seeded_rounds(!IS_EMULATED))
{
    seed_round(_i, "hazards");
    for (size_t i = 0; i < COUNT_OF(hazards); i++) {
        if (hazards[i].racy)
            check_hazard(&hazards[i]);
    }
}

TEST(every_hazard_has_a_row)
{
    size_t programs = files_count(SOURCE("tests/hazards/*.c*"));
    ck_assert_uint_eq(programs - files_count(SOURCE("tests/hazards/*_plugin.c*")),
                      COUNT_OF(hazards));
}

TEST(forked_children_show_what_they_inherited_apart)
{
    struct job *parent = assert_status(RUN_PRELOADED(HAZARD("children_without_exec")), 0);
    json_t *processes = final_processes(PROFILES);
    ck_assert_uint_eq(json_array_size(processes), 4);
    for (int i = 1; i <= 3; i++) {
        json_t *child = json_array_get(processes, (size_t)i);
        ck_assert_int_eq(int_at(child, "ppid"), parent->pid);
        ck_assert_int_eq(int_at(child, "totals.inherited_bytes"), KEPT_BYTES);
        ck_assert_int_eq(int_at(child, "totals.allocations"), 100);
        ck_assert_int_eq(int_at(child, "totals.frees"), KEPT_BLOCKS);
        ck_assert_int_eq(int_at(child, "totals.live_bytes"), 100 * (4001 + 1000 * i));
    }
}

TEST(request_for_a_snapshot_does_not_kill_a_program_that_reset_its_signals)
{
    struct job *job = JOB_START(.argv = ARGS(HAZARD("resets_sigusr1")), .preload = true);
    job_await(job, "ready");
    kill(job->pid, SIGUSR1);
    assert_kept_blocks("snapshot", await_snapshot(PROFILES, job->pid, 1), 0);
    assert_status(job_finish(job), 0);
}

TEST(file_size_limit_of_zero_raises_no_signal_and_leaves_no_broken_file)
{
    struct job *shell = RUN_SHELL("(ulimit -f 0; HEAPTALLY_OUTPUT=" PROFILES " LD_PRELOAD=" SHIM
                                  " " HAZARD("errno_preserved") "; echo status $?) 2>&1 | cat");
    assert_contains(shell->out, "errno survived\n");
    assert_contains(shell->out, "status 0\n");
    ck_assert_str_eq(RUN("find", ".", "-type", "f")->out, "");
}

TEST(address_space_limit_too_tight_for_jemalloc_leaves_the_program_its_own_allocator)
{
    struct job *job =
        RUN_PRELOADED("prlimit", "--as=34000000", HAZARD("zero_and_oversized_requests"));
    ck_assert_str_eq(assert_status(job, 0)->out, "edge sizes behaved\n");
    json_t *process = process_with_pid(final_processes(PROFILES), job->pid);
    ck_assert_str_eq(string_at(process, "allocator"), "glibc");
    assert_kept_blocks(job->name, process, 0);
}

static void assert_counted_in_private_memory(void)
{
    struct job *job = assert_status(RUN_PRELOADED(HAZARD("children_without_exec")), 0);
    json_t *process = process_with_pid(final_processes(PROFILES), job->pid);
    assert_kept_blocks(job->name, process, 0);
    assert_matches(string_at(process, "warnings.0"), "(?i)shared|shm");
}

TEST(full_shared_memory_is_reported_and_counting_goes_on)
{
    sandbox_private_shared_memory("size=16m");
    assert_contains(RUN("cp", "/dev/zero", "/dev/shm/filler")->err, "No space left");
    assert_counted_in_private_memory();
}

TEST(missing_shared_memory_is_reported_and_counting_goes_on)
{
    sandbox_private_shared_memory("size=16m");
    ck_assert_int_eq(mount("tmpfs", "/dev", "tmpfs", 0, NULL), 0);
    assert_counted_in_private_memory();
}

static const struct {
    const char *library;
    const char *name;
} allocators[] = {
    {"libjemalloc.so.2", "jemalloc"},
    {"libtcmalloc_minimal.so.4", "tcmalloc"},
    {"libmimalloc.so", "mimalloc"},
};

/* These libraries define operator new too, and theirs does not call malloc. */
TEST_EACH(preloaded_allocator_is_kept_and_counted, allocators)
{
    const char *preload = textf("LD_PRELOAD=%s %s", SHIM, allocators[_i].library);
    struct job *job =
        JOB_RUN(.argv = ARGS(PROGRAM("new_and_malloc")), .preload = true, .env = ARGS(preload));
    assert_status(job, 0);
    json_t *process = final_process(PROFILES);
    assert_contains(string_at(process, "allocator"), allocators[_i].name);
    assert_kept_blocks(preload, process, CXX_POOL_BYTES);
}

TEST(linked_allocator_is_kept_without_being_asked_for)
{
    assert_status(RUN_PRELOADED(PROGRAM("links_tcmalloc")), 0);
    json_t *process = final_process(PROFILES);
    assert_contains(string_at(process, "allocator"), "tcmalloc");
    assert_kept_blocks("links_tcmalloc", process, CXX_POOL_BYTES);
}

TEST(program_with_its_own_malloc_is_told_that_nothing_was_measured)
{
    struct job *job = assert_status(RUN_PRELOADED(PROGRAM("defines_its_own_malloc")), 0);
    ck_assert_str_eq(job->out, "used its own heap\n");
    assert_contains(job->err, "own malloc");
}
