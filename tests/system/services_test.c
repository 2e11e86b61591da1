/* The recipes of docs/production.md, taken from that page. */
#include "tests/support/container.h"
#include "tests/support/nginx.h"
#include "tests/support/puppet.h"
#include "tests/support/test.h"

#include <signal.h>
#include <sys/stat.h>

/* What the first group of `pattern` matches on the page. */
static const char *from_page(const char *pattern)
{
    return captured(file_text(SOURCE("docs/production.md")), pattern);
}

/* The block of commands that begins so. */
static const char *recipe(const char *start)
{
    return from_page(textf("^(%s[^`]*)```", start));
}

static struct job *follow(const char *commands, pid_t pid)
{
    return assert_status(
        JOB_RUN(.argv = ARGS("sh", "-ec", commands),
                .env = ARGS(textf("pid=%d", pid), "PATH=" BUILD_FOLDER ":/usr/sbin:/usr/bin:/bin")),
        0);
}

static const char *replaced(const char *text, const char *old, const char *new)
{
    g_auto(GStrv) parts = g_strsplit(text, old, 0);
    return keep(g_strjoinv(new, parts));
}

/* The working folder stays, as the one place that can be written beside /dev/shm and the private
 * folders. Our programs may lie in what those hide, so they are copied there. */
static struct job *start_in_unit(const char *command)
{
    const char *setting = replaced(from_page("^Environment=(.*)"), "%S", "/mnt");
    return container_start(
        "",
        textf("cp -u $SHIM $PUPPET " HEAPTALLY " " BUILD_FOLDER "/tests/harm/service_manager . && "
              "mount --bind . /mnt && mount -t tmpfs tmpfs /tmp && mount -t tmpfs tmpfs /var/tmp "
              "&& mount -o remount,bind,ro / && cd / && "
              "PATH=/mnt:$PATH LD_LIBRARY_PATH=/mnt %s exec unshare --map-user=61234 %s",
              setting, command));
}

static const struct {
    int signal;
    const char *state;
} unit_endings[] = {{0, "exited"}, {SIGTERM, "killed"}};

TEST_EACH(confined_unit_is_read_while_it_runs_and_leaves_a_profile, unit_endings)
{
    const char *start = replaced(from_page("^ExecStart=(.*)"), "/usr/bin/app", "/mnt/puppet");
    struct job *unit = start_in_unit(textf("service_manager UNIT=app %s", start));
    puppet_do(unit, "hold 5000");
    follow(recipe("heaptally snapshot -o now.json"), unit->pid);
    ck_assert_int_eq(int_at(load_processes("now.json"), "0.totals.live_bytes"), 5000);

    puppet_do(unit, "hold 700");
    int signal = unit_endings[_i].signal;
    assert_status(signal ? job_stop(unit, signal) : job_finish(unit), signal ? 128 + signal : 0);
    job_finish(start_in_unit(from_page("^ExecStopPost=-(.*)")));
    json_t *process = final_process("app/heap");
    ck_assert_str_eq(string_at(process, "state"), unit_endings[_i].state);
    ck_assert_int_eq(int_at(process, "totals.live_bytes"), 5700);
    ck_assert_uint_eq(files_count(RECORDS), 0);
}

TEST(containers_first_process_is_read_from_the_host_and_recovered_after_a_restart)
{
    const char *mounts = "mount --bind /dev/shm/app /dev/shm";
    puppet_set_apart();
    follow(from_page("^(mkdir .*)"), 0);
    struct job *container = container_puppet(NEW_PIDS, mounts);
    follow(recipe("heaptally phase \\$pid load"), innermost_child(container));
    json_t *now = value_at(load_processes("now.json"), "0");
    ck_assert_int_eq(int_at(now, "pid"), 1);
    ck_assert_int_eq(int_at(now, "totals.live_bytes"), 5000);
    puppet_do(container, "hold 700");
    container_kill(container);

    container_puppet(NEW_PIDS, mounts);
    assert_contains(follow(recipe("heaptally report /dev/shm/app"), 0)->out, "(pid 1) was killed");
    json_t *killed = final_process("heaptally.puppet.1");
    ck_assert_int_eq(int_at(row_named(killed, "phases", "load"), "live_bytes"), 700);
    ck_assert_uint_eq(files_count("/dev/shm/app/*/*"), 1);
}

/* Returns the processes of the snapshot, each of which must be in the phase. */
static json_t *measure_tree(pid_t pid, const char *load)
{
    file_put("load-test", textf("#!/bin/sh\n%s\n", load));
    chmod("load-test", S_IRWXU);
    follow(recipe("heaptally phase --tree \\$pid"), pid);
    json_t *processes = load_processes("loaded.json");
    for (size_t i = 0; i < json_array_size(processes); i++) {
        ck_assert_str_eq(string_at(json_array_get(processes, i), "current_phase"), "load");
        assert_tables_add_up(json_array_get(processes, i));
    }
    return processes;
}

TEST(nginx_is_measured_as_a_tree_and_a_killed_worker_keeps_its_title)
{
    puppet_set_apart();
    int port = sandbox_free_port();
    struct job *nginx = nginx_start(port);
    const char *list = HEAPTALLY " top --plain | grep -c 'nginx: worker process$'";
    WAIT_UNTIL(strcmp(RUN_SHELL(list)->out, "2\n") == 0);
    json_t *processes = measure_tree(
        nginx->pid, textf("curl -s -H 'Connection: close' 'http://127.0.0.1:%d/[1-50]'", port));
    ck_assert_uint_eq(json_array_size(processes), 3);
    assert_contains(string_at(processes, "0.title"), "nginx: master process");
    int64_t calls = 0;
    for (size_t i = 1; i < 3; i++) {
        json_t *worker = json_array_get(processes, i);
        ck_assert_str_eq(string_at(worker, "title"), "nginx: worker process");
        calls += int_at(row_named(worker, "phases", "load"), "allocations");
    }
    ck_assert_int_ge(calls, 50);
    assert_lacks(RUN(HEAPTALLY, "report", "--format=html", "loaded.json")->out, "nginx.conf");

    struct job *series =
        RUN(HEAPTALLY, "snapshot", "--tree", "--interval=10ms", "--count=2", pid_text(nginx));
    ck_assert_int_eq(count_occurrences(assert_status(series, 0)->out, ".snapshot-3.json"), 3);
    ck_assert_str_eq(string_at(await_snapshot(PROFILES, nginx->pid, 3), "current_phase"), "main");

    pid_t worker = (pid_t)int_at(processes, "1.pid");
    kill(worker, SIGKILL);
    job_await(nginx, "exited on signal 9");
    ck_assert_str_eq(string_at(recovered_process(worker), "title"), "nginx: worker process");
}

/* PostgreSQL refuses to run as root. */
TEST(postgresql_is_measured_as_a_tree_with_backends_that_start_later)
{
    puppet_set_apart();
    char **servers = files_matching("/usr/lib/postgresql/*/bin/postgres");
    ck_assert_ptr_nonnull(*servers);
    const char *programs = keep(g_path_get_dirname(*servers));
    const char *here = keep(g_get_current_dir());
    file_put(
        "start",
        textf("PATH=%s:$PATH\ninitdb --no-sync -A trust -U me -D data\n"
              "echo \"listen_addresses=''\nunix_socket_directories='%s'\" >>data/postgresql.conf\n"
              "%s\necho $pid >pid",
              programs, here, recipe("heaptally run -o profiles -- pg_ctl")));
    follow("unshare --map-user=65534 --map-group=65534 sh -e start", 0);
    pid_t pid = (pid_t)g_ascii_strtoll(file_text("pid"), NULL, 10);

    const char *sort = "select count(*) from (select generate_series(1, 9999) order by 1 desc) s";
    json_t *processes = measure_tree(
        pid, textf("(echo '%s; \\o done'; sleep 600) | %s/psql -h %s -U me postgres >/dev/null &\n"
                   "until [ -e done ]; do sleep 0.01; done",
                   sort, programs, here));
    ck_assert_ptr_nonnull(find_row(processes, "title", "postgres: walwriter"));
    json_t *backend = find_row(processes, "title", "postgres: me postgres [local] idle");
    ck_assert_int_gt(int_at(row_named(backend, "phases", "load"), "allocated_bytes"), 9999 * 16);
    assert_matches(follow(from_page("`(heaptally report --process=[^`]*)"), 0)->out,
                   "\\Aheaptally: postgres: checkpointer \\(pid");

    kill(pid, SIGINT);
    WAIT_UNTIL(pid_has_ended(pid));
    ck_assert_ptr_nonnull(find_row(final_processes(PROFILES), "title", "postgres: checkpointer"));
}

TEST(program_that_a_tree_starts_later_begins_in_its_phase_and_one_without_a_record_is_named)
{
    puppet_set_apart();
    struct job *shell = JOB_START(.argv = ARGS("sh"), .preload = true);
    job_send(shell, "env -i sh -c 'echo started; exec sleep 600' &\n");
    job_await(shell, "started");
    struct job *phase =
        assert_status(RUN(HEAPTALLY, "phase", "--tree", pid_text(shell), "load"), 0);
    assert_contains(phase->err, "has no record: env started it without LD_PRELOAD");
    job_send(shell, "echo hold 700 | " PROGRAM("puppet") "; echo done\n");
    job_await(shell, "done");
    json_t *later = find_row(final_processes(PROFILES), "program", "puppet");
    ck_assert_int_eq(int_at(row_named(later, "phases", "load"), "live_bytes"), 700);
}

static const struct {
    const char *command;
    const char *wrapper;
} wrappers[] = {
    {"env -i /bin/true", "env"},
    {"env LD_PRELOAD= /bin/true", "env"},
    {"./sudo -c 'unset LD_PRELOAD; /bin/true; exit'", "sudo"},
};

TEST_EACH(wrapper_that_drops_the_preload_is_named, wrappers)
{
    const char *command = wrappers[_i].command;
    const char *wrapper = wrappers[_i].wrapper;
    follow("cp /bin/sh sudo", 0);
    assert_contains(
        follow(textf("heaptally run -- %s", command), 0)->err,
        textf("true was not measured: it was started without LD_PRELOAD, by %s\n", wrapper));
    assert_contains(follow(textf("LD_PRELOAD=" SHIM " %s", command), 0)->err,
                    textf("true is not measured: %s starts it without LD_PRELOAD\n", wrapper));
}

TEST(wrapper_in_a_script_is_silent_and_named_by_the_report)
{
    assert_lacks(RUN_PRELOADED("sh", "-c", "env -i /bin/true; exit")->err, "not measured");
    assert_matches(RUN(HEAPTALLY, "report", PROFILES)->out,
                   "^Missing +env \\(pid \\d+\\) started /bin/true without LD_PRELOAD");
}
