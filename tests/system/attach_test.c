/* What is counted in a process that began with no preload. */
#include "tests/support/attach.h"
#include "tests/support/container.h"
#include "tests/support/sites.h"
#include "tests/support/test.h"

#include <signal.h>

enum { MB = 1000000, LEAKED_BYTES = 64000 };

static const char *const allocators[] = {NULL, "libjemalloc.so.2", "libtcmalloc_minimal.so.4",
                                         "libmimalloc.so", PROGRAM("unwatched_wrapper_plugin.so")};

TEST_EACH(each_block_since_the_attach_has_its_site, allocators)
{
    struct job *job = unwatched_start(allocators[_i]);
    order(job, "leak");
    attach(job->pid);
    order(job, "leak");
    order(job, "churn");
    order(job, "free_older");
    order(job, "grow_older");
    order(job, "copy_in_libc");
    json_t *process = detach(job->pid);
    assert_sites(process, "^leak main ", "live_bytes", LEAKED_BYTES);
    assert_sites(process, "^churn main ", "allocations", 3000);
    assert_sites(process, "^grow_older main ", "live_bytes", 2 * MB);
    assert_sites(process, "copy_in_libc main ", "live_bytes", 21);
    ck_assert_int_eq(int_at(process, "totals.live_bytes"), LEAKED_BYTES + 2 * MB + 21);
    ck_assert_int_eq(int_at(process, "totals.frees"), 3000);
    ck_assert_int_ge(int_at(process, "attachment.anonymous_bytes"), 16 * MB); /* RSS is rough */
    ck_assert_uint_eq(json_array_size(value_at(process, "warnings")), 1);
    order(job, "churn");
    assert_status(job_finish(job), 0);
    ck_assert_str_eq(job->err, "");
}

TEST(later_libraries_threads_and_mappings_are_counted_and_children_are_not)
{
    struct job *job = unwatched_start(NULL);
    attach(job->pid);
    order(job, "load_plugin");
    order(job, "in_threads");
    order(job, "in_child");
    order(job, "map_pool");
    json_t *process = detach(job->pid);
    assert_sites(process, "^plugin_allocate load_plugin ", "live_bytes", 7777);
    assert_sites(process, "^leak ", "live_bytes", 50 * LEAKED_BYTES);
    ck_assert_int_eq(int_at(process, "mapped.live_bytes"), 8 * MIB);
    assert_matches(stack_of(value_at(process, "mapped_sites.0")), "^map_pool main ");
    ck_assert_int_gt(sum_of_sites(process, "dlopen", "allocations"), 0);
}

TEST(a_free_through_a_librarys_variable_is_counted_at_once)
{
    struct job *job = JOB_START(.argv = ARGS(PROGRAM("unwatched_hook")));
    job_await(job, "done 0\n");
    attach(job->pid);
    order(job, "free");
    json_t *process = detach(job->pid);
    assert_sites(process, "^free_through_hook ", "allocations", 100);
    assert_sites(process, "^free_through_hook ", "live_bytes", 0);
    order(job, "free");
    assert_status(job_finish(job), 0);
}

/* These give out at once the block that was freed last. */
static const char *const reusing[] = {NULL, "libjemalloc.so.2", "libtcmalloc_minimal.so.4"};

TEST_EACH(a_free_through_an_older_pointer_is_no_leak, reusing)
{
    struct job *job = unwatched_start(reusing[_i]);
    attach(job->pid);
    order(job, "free_unseen");
    json_t *process = detach(job->pid);
    assert_sites(process, "^free_unseen ", "allocations", 1001);
    assert_sites(process, "^free_unseen ", "live_bytes", 0);
}

TEST(a_large_block_at_the_address_of_an_unseen_free_stays_untouched)
{
    struct job *job = unwatched_start(NULL);
    attach(job->pid);
    order(job, "free_large_unseen");
    ck_assert_int_lt(status_bytes(job->pid, "VmRSS"), 100 * MB);
    assert_sites(detach(job->pid), "^free_large_unseen ", "allocations", 2);
}

TEST(of_commands_at_once_one_attaches_and_one_detaches)
{
    struct job *job = unwatched_start(NULL);
    const char *pid = textf("%d", job->pid);
    for (const char *const *verb = ARGS("attach", "detach"); *verb; verb++) {
        struct job *commands[3];
        int successes = 0;
        for (size_t i = 0; i < COUNT_OF(commands); i++)
            commands[i] = JOB_START(.argv = ARGS(HEAPTALLY, *verb, "--timeout=50s", pid));
        for (size_t i = 0; i < COUNT_OF(commands); i++)
            if (job_finish(commands[i])->status == 0)
                successes++;
            else
                assert_matches(commands[i]->err, "attached already|is not attached");
        ck_assert_int_eq(successes, 1);
    }
    struct job *waiting = JOB_START(.argv = ARGS(HEAPTALLY, "attach", "--wait", pid));
    job_await(waiting, "Ctrl-C ends it");
    detach(job->pid);
    assert_contains(assert_status(job_finish(waiting), 1)->err, "another command has detached");
}

TEST(attaching_again_starts_afresh_and_an_address_that_was_kept_works_throughout)
{
    struct job *job = unwatched_start(NULL);
    for (int round = 0; round < 3; round++) {
        attach(job->pid);
        order(job, "keep_address");
        order(job, "leak");
        order(job, "use_address");
        json_t *process = detach(job->pid);
        ck_assert_int_eq(int_at(process, "totals.live_bytes"), LEAKED_BYTES);
        ck_assert_int_eq(int_at(process, "totals.allocations"), 1001);
        order(job, "use_address");
    }
    assert_contains(assert_status(RUN(HEAPTALLY, "detach", textf("%d", job->pid)), 1)->err,
                    "is not attached");
}

TEST(a_child_of_an_attached_process_can_be_attached)
{
    struct job *job = unwatched_start(NULL);
    attach(job->pid);
    order(job, "hand_over");
    pid_t child = innermost_child(job);
    assert_lacks(file_text(textf("/proc/%d/maps", child)), "/dev/shm/");
    attach(child);
    order(job, "leak");
    ck_assert_int_eq(int_at(detach(child), "totals.live_bytes"), LEAKED_BYTES);
    ck_assert_int_eq(int_at(detach(job->pid), "totals.live_bytes"), 0);
}

TEST(commands_for_running_processes_work_and_say_since_when)
{
    struct job *job = unwatched_start(NULL);
    const char *pid = textf("%d", job->pid);
    attach(job->pid);
    assert_status(RUN(HEAPTALLY, "phase", pid, "load"), 0);
    order(job, "leak");
    const char *summary = assert_status(RUN(HEAPTALLY, "snapshot", "-o", "a.json", pid), 0)->err;
    assert_matches(summary, "^Attached +counted from the attach only: ");
    assert_matches(summary, "^Grown since the attach\\n +\\+62.5 KiB  leak ");
    assert_lacks(summary, "RSS gap");
    json_t *process = value_at(load_processes("a.json"), "0");
    ck_assert_int_eq(int_at(row_named(process, "phases", "load"), "live_bytes"), LEAKED_BYTES);
    assert_contains(assert_status(RUN(HEAPTALLY, "top", pid, "--count=1"), 0)->err, "attach");
    assert_contains(assert_status(RUN(HEAPTALLY, "report", "a.json"), 0)->out,
                    "From before the attach, or free");
    assert_contains(RUN(HEAPTALLY, "diff", "a.json", "a.json")->out, "from the attach only");
    detach(job->pid);
}

static const char *const formats[] = {"text",  "json",   "html",  "folded",
                                      "pprof", "massif", "trace", "prometheus"};

TEST(every_format_says_that_it_counts_from_the_attach)
{
    struct job *job = unwatched_start(NULL);
    attach(job->pid);
    order(job, "leak");
    assert_status(RUN(HEAPTALLY, "detach", "-o", PROFILES, textf("%d", job->pid)), 0);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct job *report = assert_status(RUN(HEAPTALLY, "report", "-f", formats[i], PROFILES), 0);
        assert_contains(textf("%s%s", report->err, report->out), "counted from the attach only");
    }
}

static struct job *start_and_leak(void)
{
    struct job *job = unwatched_start(NULL);
    attach(job->pid);
    order(job, "leak");
    return job;
}

static void assert_ending(json_t *process, const char *state)
{
    ck_assert_str_eq(string_at(process, "state"), state);
    ck_assert_int_eq(int_at(process, "totals.live_bytes"), LEAKED_BYTES);
}

TEST(a_kill_an_exit_or_an_exec_loses_no_figure)
{
    assert_ending(recovered_process(job_stop(start_and_leak(), SIGKILL)->pid), "killed");

    struct job *job = start_and_leak();
    job_send(job, "leave\n");
    assert_ending(detach(assert_status(job_finish(job), 3)->pid), "exited");

    job = start_and_leak();
    job_send(job, "become_another\n");
    WAIT_UNTIL(g_str_equal(file_text(textf("/proc/%d/comm", job->pid)), "cat\n"));
    await_sleep(job->pid);
    assert_contains(attach_refused(job->pid), "has become another program");
    assert_ending(detach(job->pid), "replaced");
}

TEST(the_form_that_waits_prints_what_grew_at_ctrl_c_or_when_the_time_is_over)
{
    struct job *job = unwatched_start(NULL);
    const char *pid = textf("%d", job->pid);
    struct job *waiting = JOB_START(.argv = ARGS(HEAPTALLY, "attach", "--wait", pid));
    job_await(waiting, "Ctrl-C ends it");
    order(job, "leak");
    assert_matches(assert_status(job_stop(waiting, SIGINT), 0)->err, "\\+62.5 KiB  leak ");
    ck_assert(file_exists(g_strchomp(waiting->out)));
    assert_contains(assert_status(RUN(HEAPTALLY, "attach", "--for=10ms", pid), 0)->err,
                    "allocated nothing");
    assert_contains(assert_status(RUN(HEAPTALLY, "attach", "--for=soon", pid), 2)->err,
                    "not a time");
}

TEST(a_process_in_a_container_that_lacks_the_library_is_attached_from_the_host)
{
    struct job *job = container_start(
        NEW_PIDS,
        "cp " PROGRAM("unwatched") " . && mount -t tmpfs none /dev/shm && "
                                   "mount -t tmpfs none " BUILD_FOLDER " && exec ./unwatched");
    job_await(job, "done 0\n");
    pid_t pid = innermost_child(job);
    attach(pid);
    assert_contains(file_text(textf("/proc/%d/maps", pid)), "/memfd:libheaptally-attach.so");
    order(job, "leak");
    assert_sites(detach(pid), "^leak main ", "live_bytes", LEAKED_BYTES);
    assert_status(job_finish(job), 0);
}
