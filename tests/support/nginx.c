#include "tests/support/nginx.h"

#include "tests/support/test.h"

#include <unistd.h>

static struct job *start(int port, bool is_preloaded, const char *const *environment)
{
    /* Started by root, the workers become nobody, who cannot write a profile in this test's folder.
     */
    file_put("nginx.conf",
             textf("%s daemon off; worker_processes 2; pid nginx.pid; error_log stderr notice;\n"
                   "events {}\n"
                   "http {\n"
                   "    access_log access.log; client_body_temp_path body; proxy_temp_path proxy;\n"
                   "    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;\n"
                   "    server { listen 127.0.0.1:%d; return 200 \"page\\n\"; }\n"
                   "}\n",
                   geteuid() == 0 && is_preloaded ? "user root;" : "", port));
    /* Before 1.19.5 it lacks -e, and is given a prefix that the next one replaces. */
    const char *early_log = RUN("nginx", "-e", "stderr", "-v")->status == 0 ? "-e" : "-p";
    struct job *nginx = JOB_START(.argv = ARGS("nginx", early_log, "stderr", "-p",
                                               keep(g_get_current_dir()), "-c", "nginx.conf"),
                                  .preload = is_preloaded, .env = environment);
    WAIT_UNTIL(count_occurrences(job_stderr(nginx), "start worker process ") == 2);
    return nginx;
}

struct job *nginx_start(int port)
{
    return start(port, true, NULL);
}

struct job *nginx_start_unwatched(int port, const char *const *environment)
{
    return start(port, false, environment);
}
