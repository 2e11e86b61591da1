/* Old kernels, as old_kernel.c simulates them. */
#include "tests/support/container.h"
#include "tests/support/puppet.h"
#include "tests/support/trial.h"

#include <unistd.h>

#define OLD_KERNEL HARM("old_kernel")
#define ON_3_10 ARGS(OLD_KERNEL, "3.10", "host", "env")

static const struct {
    const char *version;
    const char *place;
} kernels[] = {{"4.18", "host"}, {"4.18", "container"}, {"3.10", "host"}, {"3.10", "container"}};

TEST_STORY(used_heap_can_be_locked, HARM("limits"), .launcher = ON_3_10)
TEST_STORY(refused_lock_changes_nothing, HARM("limits"), .launcher = ON_3_10)

static json_t *run_on(int kernel, const char *option, const char *program, const char *argument)
{
    struct job *job = RUN(OLD_KERNEL, kernels[kernel].version, kernels[kernel].place, HEAPTALLY,
                          "run", "-o", PROFILES, option, "--", program, argument);
    ck_assert_msg(job->status <= 1, "%s", job->err);
    return json_array_get(final_processes(PROFILES), 0);
}

TEST_EACH(leaks_and_rss_are_found_among_threads, kernels)
{
    json_t *process = run_on(_i, "--leaks", PROGRAM("leaks"), "blocked_thread");
    ck_assert_int_eq(int_at(process, "leaks.lost_bytes"), 1000);
    ck_assert_int_gt(int_at(process, "memory.file_rss_bytes"), 0);
    ck_assert_int_gt(int_at(process, "memory.rss_bytes"), int_at(process, "memory.file_rss_bytes"));
}

TEST_EACH(children_of_raw_forks_are_counted_apart, kernels)
{
    json_t *process = run_on(_i, "--stacks=all", HAZARD("children_without_exec"), NULL);
    ck_assert_int_eq(int_at(process, "totals.live_bytes"), 4001000);
}

/* It needs a socket, which an unknown filter might punish. */
TEST(a_containers_filter_is_known_without_a_count_of_filters)
{
    json_t *process = run_on(1, "--phase-at=main", HAZARD("zero_and_oversized_requests"), NULL);
    ck_assert_uint_eq(json_array_size(json_object_get(process, "warnings")), 0);
}

TEST(the_host_reads_a_container)
{
    struct job *puppet = container_puppet(NEW_PIDS, "mount -t tmpfs tmpfs /dev/shm");
    struct job *report = RUN(OLD_KERNEL, "3.10", "host", HEAPTALLY, "report", "--format=json",
                             textf("%d", innermost_child(puppet)));
    json_t *profile = parse_json(assert_status(report, 0)->out);
    ck_assert_int_eq(int_at(profile, "processes.0.totals.live_bytes"), 5000);
}
