#include "tests/support/known_heap.h"
#include "tests/support/test.h"

#include <signal.h>

struct server {
    struct job *job;
    const char *address;
};

static struct server start_server(void)
{
    sandbox_private_shared_memory("size=64m");
    struct job *job = JOB_START(.argv = ARGS(HEAPTALLY, "serve", "--listen=0"));
    job_await(job, "/metrics\n");
    return (struct server){job, captured(job_stderr(job), "http://(127\\.0\\.0\\.1:\\d+)/metrics")};
}

static struct job *start_holder(void)
{
    struct job *job = JOB_START(.argv = ARGS(PROGRAM("known_heap"), "700000", ODD_NAME, "hunter2"),
                                .preload = true);
    job_await(job, "holding");
    return job;
}

static const char *fetch(struct server server, const char *method, const char *path)
{
    return quiet_output(ARGS("curl", "-sSi", "-X", method, textf("%s%s", server.address, path)));
}

static bool has_answer(const char *const *query)
{
    g_usleep(G_USEC_PER_SEC / 2);
    return strstr(JOB_RUN(.argv = query)->out, "=>");
}

TEST(prometheus_scrapes_a_running_process)
{
    struct server server = start_server();
    start_holder();
    file_put("prometheus.yml", textf("scrape_configs:\n- job_name: heaptally\n"
                                     "  scrape_interval: 1s\n  static_configs:\n"
                                     "  - targets: ['%s']\n",
                                     server.address));
    const char *address = textf("127.0.0.1:%d", sandbox_free_port());
    struct job *prometheus =
        JOB_START(.argv = ARGS("prometheus", "--config.file=prometheus.yml",
                               "--storage.tsdb.path=data", "--web.listen-address", address));
    const char *const *query = ARGS("promtool", "query", "instant", textf("http://%s", address),
                                    "sum by (program) (heaptally_phase_live_bytes)");
    WAIT_UNTIL(has_answer(query));
    assert_contains(quiet_output(query), "{program=\"known_heap\"} => 1000000 @");
    job_stop(prometheus, SIGTERM);
    assert_status(job_stop(server.job, SIGTERM), 0);
}

TEST(metrics_follow_the_running_processes_and_hold_no_arguments)
{
    struct server server = start_server();
    assert_contains(fetch(server, "GET", "/metrics"), "\nheaptally_processes 0\n");
    struct job *holder = start_holder();
    const char *answer = fetch(server, "GET", "/metrics");
    assert_contains(answer, "Content-Type: text/plain; version=0.0.4");
    assert_contains(answer, "\nheaptally_processes 1\n");
    assert_lacks(answer, "hunter2");
    assert_status(
        JOB_RUN(.argv = ARGS("promtool", "check", "metrics"), .input = strstr(answer, "# HELP")),
        0);

    job_stop(holder, SIGKILL);
    assert_lacks(fetch(server, "GET", "/metrics"), "known_heap");
    ck_assert_int_eq(int_at(recovered_process(holder->pid), "totals.live_bytes"), 1000000);
    assert_status(job_stop(server.job, SIGINT), 0);
}

TEST(other_methods_and_paths_are_refused)
{
    struct server server = start_server();
    assert_contains(fetch(server, "POST", "/metrics"), "HTTP/1.1 405");
    assert_contains(fetch(server, "DELETE", "/metrics"), "Allow: GET, HEAD");
    assert_contains(fetch(server, "GET", "/"), "HTTP/1.1 404");
    assert_contains(fetch(server, "GET", "/metrics/more"), "HTTP/1.1 404");
    assert_contains(fetch(server, "GET", "/metrics?any=thing"), "HTTP/1.1 200");
}

TEST(a_busy_address_gets_one_line)
{
    struct server server = start_server();
    struct job *second = assert_status(RUN(HEAPTALLY, "serve", "--listen", server.address), 1);
    ck_assert_str_eq(second->err, textf("heaptally: cannot listen on %s: Address already in use\n",
                                        server.address));
}

static const char *const bad_addresses[] = {
    "",         "127.0.0.1",  "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:-1",
    "127.1:80", "no such:80", "::1:80",     "[127.0.0.1]:80",
};

TEST_EACH(a_bad_address_gets_one_line, bad_addresses)
{
    struct job *job = assert_status(RUN(HEAPTALLY, "serve", "--listen", bad_addresses[_i]), 2);
    assert_matches(job->err, "\\Aheaptally: --listen: .*\n\\z");
}
