/* Real servers work under load, give a snapshot on SIGUSR1, and stop cleanly. */
#include "tests/support/nginx.h"
#include "tests/support/test.h"

#include <signal.h>
#include <stdio.h>

TEST(redis_serves_load_and_its_snapshot_shows_the_data)
{
    enum { VALUES = 5000, VALUE_BYTES = 1000 };
    const char *port = textf("%d", sandbox_free_port());
    struct job *redis =
        JOB_START(.argv = ARGS("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""),
                  .preload = true);
    job_await(redis, "Ready to accept connections");
    kill(redis->pid, SIGUSR1);
    json_t *empty = await_snapshot(PROFILES, redis->pid, 1);

    assert_status(RUN("redis-benchmark", "-h", "127.0.0.1", "-p", port, "-q", "-t", "lpush", "-c",
                      "10", "-n", textf("%d", VALUES), "-d", textf("%d", VALUE_BYTES)),
                  0);
    kill(redis->pid, SIGUSR1);
    json_t *full = await_snapshot(PROFILES, redis->pid, 2);
    int64_t growth = int_at(full, "totals.live_bytes") - int_at(empty, "totals.live_bytes");
    ck_assert_int_ge(growth, VALUES * VALUE_BYTES);
    ck_assert_int_lt(growth, VALUES * VALUE_BYTES * 3 / 2);
    assert_tables_add_up(full);

    ck_assert_str_eq(RUN("redis-cli", "-p", port, "llen", "mylist")->out, textf("%d\n", VALUES));
    assert_status(RUN("redis-cli", "-p", port, "bgsave"), 0);
    job_await(redis, "Background saving terminated with success");
    assert_status(job_stop(redis, SIGTERM), 0);

    json_t *processes = final_processes(PROFILES);
    ck_assert_str_eq(string_at(process_with_pid(processes, redis->pid), "state"), "exited");
    ck_assert_int_ge(int_at(processes, "-1.totals.inherited_bytes"), VALUES * VALUE_BYTES);
}

static void fetch_pages(int port, int count)
{
    struct job *curl = RUN("curl", "--silent", "--parallel", "--header", "Connection: close",
                           textf("http://127.0.0.1:%d/[1-%d]", port, count));
    ck_assert_int_eq(count_occurrences(assert_status(curl, 0)->out, "page\n"), count);
}

TEST(nginx_with_two_workers_serves_load_and_still_reopens_its_logs)
{
    int port = sandbox_free_port();
    struct job *nginx = nginx_start(port);
    fetch_pages(port, 1000);

    ck_assert_int_eq(rename("access.log", "access.log.1"), 0);
    kill(nginx->pid, SIGUSR1);
    assert_tables_add_up(await_snapshot(PROFILES, nginx->pid, 1));
    WAIT_UNTIL(file_exists("access.log"));
    fetch_pages(port, 1000);
    assert_status(job_stop(nginx, SIGQUIT), 0);
    ck_assert_int_eq(count_occurrences(nginx->err, "exited with code 0"), 2);

    json_t *processes = final_processes(PROFILES);
    ck_assert_uint_eq(json_array_size(processes), 3);
    ck_assert_int_eq(int_at(processes, "0.pid"), nginx->pid);
    ck_assert_int_ge(int_at(processes, "1.totals.allocations") +
                         int_at(processes, "2.totals.allocations"),
                     2000);
    for (size_t i = 0; i < json_array_size(processes); i++)
        assert_tables_add_up(json_array_get(processes, i));
}
