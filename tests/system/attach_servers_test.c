/* Real servers lose no request to an attach or a detach, and a leak that is planted in them is
 * named.
 */
#include "report/arrays.h"
#include "tests/support/attach.h"
#include "tests/support/nginx.h"
#include "tests/support/sites.h"
#include "tests/support/test.h"

#include <signal.h>

#define WITH_LEAK ARGS("LD_PRELOAD=" PROGRAM("leaks_on_accept_plugin.so"))

enum { LEAK_BYTES = 1000, REQUESTS = 200, ROUNDS = 3 };

/* Runs a client again and again, until the file "stop" appears. It fails with its first failure. */
static struct job *start_load(const char *client)
{
    struct job *load =
        JOB_START(.argv = ARGS("sh", "-ec",
                               textf("until [ -e stop ]; do %s; echo turn; done", client)));
    job_await(load, "turn");
    return load;
}

static void come_and_go(const pid_t *pids, size_t count, const char *client)
{
    struct job *load = start_load(client);
    for (size_t round = 0; round < ROUNDS * count; round++) {
        attach(pids[round % count]);
        detach(pids[round % count]);
    }
    file_put("stop", "");
    assert_status(job_finish(load), 0);
}

static int64_t leaked_for(const pid_t *pids, size_t count, const char *client)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        attach(pids[i]);
    assert_status(RUN_SHELL(client), 0);
    for (size_t i = 0; i < count; i++)
        bytes += sum_of_sites(detach(pids[i]), "^planted_leak ", "live_bytes");
    return bytes;
}

static const char *page_fetcher(int port)
{
    return textf("[ $(curl --silent --header 'Connection: close' 'http://127.0.0.1:%d/[1-%d]' | "
                 "grep -c page) = %d ]",
                 port, REQUESTS, REQUESTS);
}

TEST(redis)
{
    int port = sandbox_free_port();
    struct job *server = JOB_START(.argv = ARGS("redis-server", "--bind", "127.0.0.1", "--port",
                                                textf("%d", port), "--save", ""),
                                   .env = WITH_LEAK);
    job_await(server, "Ready to accept connections");
    come_and_go(&server->pid, 1,
                textf("redis-cli -p %d del n; redis-benchmark -p %d -q -c 8 -n 4000 incr n; "
                      "[ $(redis-cli -p %d get n) = 4000 ]",
                      port, port, port));
    const char *client =
        textf("for i in $(seq 20); do redis-cli -p %d set key$i value; done", port);
    ck_assert_int_eq(leaked_for(&server->pid, 1, client), 20 * LEAK_BYTES);
    assert_status(job_stop(server, SIGTERM), 0);
}

TEST(nginx_workers_that_are_another_users_if_root_starts_them)
{
    int port = sandbox_free_port();
    struct job *server = nginx_start_unwatched(port, WITH_LEAK);
    g_autoptr(GArray) workers = children_of(server->pid);
    FOR_EACH_ITEM (const pid_t, worker, workers) {
        WAIT_UNTIL(strstr(file_text(textf("/proc/%d/cmdline", *worker)), "worker process"));
        await_sleep(*worker);
    }
    come_and_go((pid_t *)workers->data, workers->len, page_fetcher(port));
    ck_assert_int_eq(leaked_for((pid_t *)workers->data, workers->len, page_fetcher(port)),
                     REQUESTS * LEAK_BYTES);
    assert_status(job_stop(server, SIGQUIT), 0);
    ck_assert_int_eq(count_occurrences(server->err, "exited with code 0"), 2);
}

TEST(python_with_a_thread_for_each_request)
{
    int port = sandbox_free_port();
    file_put("server.py", textf("from http.server import *\n"
                                "class Handler(BaseHTTPRequestHandler):\n"
                                "    def do_GET(self):\n"
                                "        self.send_response(200)\n"
                                "        self.end_headers()\n"
                                "        self.wfile.write(b'page\\n')\n"
                                "    def log_message(*_): pass\n"
                                "server = ThreadingHTTPServer(('127.0.0.1', %d), Handler)\n"
                                "print('ready', flush=True)\n"
                                "server.serve_forever()\n",
                                port));
    struct job *server = JOB_START(.argv = ARGS("/usr/bin/python3", "server.py"), .env = WITH_LEAK);
    job_await(server, "ready");
    come_and_go(&server->pid, 1, page_fetcher(port));
    ck_assert_int_eq(leaked_for(&server->pid, 1, page_fetcher(port)), REQUESTS * LEAK_BYTES);
    ck_assert_str_eq(job_stop(server, SIGTERM)->err, "");
}
