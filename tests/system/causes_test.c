/* What is named is what holds the memory, or what changed. */
#include "tests/support/checks.h"
#include "tests/support/sites.h"

#include <unistd.h>

#define CC(...) assert_status(RUN("cc", "-fno-builtin", __VA_ARGS__), 0)

/* The larger line and the larger caller never change. */
static const char tables[] = "#include <stdlib.h>\n"
                             "void *kept;\n"
                             "void fill(size_t rows, size_t keys) {\n"
                             "    kept = malloc(rows);\n"
                             "    kept = malloc(keys);\n"
                             "}\n"
                             "void steady(void) { fill(8 << 20, 4 << 20); }\n"
                             "void growing(void) { fill(0, KEYS << 20); }\n"
                             "int main(void) { steady(); growing(); }\n";

static void build_tables(const char *above, int keys_mib)
{
    file_put("app.c", textf("%s%s", above, tables));
    CC("-g", textf("-DKEYS=%d", keys_mib), "-o", "app", "app.c");
}

static const char *diff_of(const char *old, const char *new)
{
    return quiet_output(ARGS(HEAPTALLY, "diff", old, new));
}

TEST(diff_names_the_line_and_the_caller_that_changed_though_lines_have_moved)
{
    build_tables("", 1);
    quiet_output(ARGS(HEAPTALLY, "run", "-q", "-o", "old", "./app"));
    build_tables("\n", 3);
    quiet_output(ARGS(HEAPTALLY, "run", "-q", "-o", "new", "./app"));
    assert_matches(diff_of("old", "new"), "\\+2.00 MiB  fill  app.c:6\n +from growing  app.c:9\n");
    assert_matches(diff_of("new", "old"), "-2.00 MiB  fill  app.c:6\n +from growing  app.c:9\n");
}

TEST(check_names_a_line_or_a_caller_alone_only_if_it_must_have_grown)
{
    build_tables("", 1);
    RECORD("./app");
    build_tables("", 3);
    struct job *job = COMPARE("--json=result", "./app");
    assert_says(job, 1, "in fill (app.c:4 or app.c:5)");
    assert_lacks(job->err, "steady");
    json_t *finding =
        find_row(value_at(parse_json(file_text("result")), "findings"), "outcome", "grew");
    ck_assert_int_eq(int_at(finding, "functions.0.line"), 0);
    build_tables("", 90);
    assert_says(COMPARE("./app"), 1, "in fill (app.c:5), mostly from growing (app.c:8)");
}

static const char server[] = "#include <stdio.h>\n#include <stdlib.h>\n"
                             "void *slots[50000];\n"
                             "void refresh(void) {\n"
                             "    for (int i = 0; i < 50000; i++)\n"
                             "        free(slots[i]), slots[i] = malloc(400);\n"
                             "}\n"
                             "void drip(void) { for (int i = 0; i < 999; i++) malloc(100); }\n"
                             "void rest(char *word) { fputs(word, stderr); getchar(); }\n"
                             "int main(void) {\n"
                             "    setvbuf(stdin, NULL, _IONBF, 0);\n"
                             "    refresh(); rest(\"one\"); drip(); refresh(); rest(\"two\");\n"
                             "}\n";

static void take_snapshot(const struct job *job, const char *path)
{
    quiet_output(ARGS(HEAPTALLY, "snapshot", "-q", "-o", path, textf("%d", job->pid)));
}

static struct job *start_server(void)
{
    sandbox_private_shared_memory("size=64m");
    struct job *job = JOB_START(.argv = ARGS("./server"), .preload = true);
    job_await(job, "one");
    return job;
}

TEST(a_small_leak_comes_before_a_large_cache_that_only_turns_over)
{
    file_put("server.c", server);
    CC("-w", "-o", "server", "server.c");
    struct job *job = start_server();
    take_snapshot(job, "old.json");
    job_send(job, "\n");
    job_await(job, "two");
    take_snapshot(job, "new.json");
    assert_matches(diff_of("old.json", "new.json"),
                   "by change in live bytes\n +\\+97.6 KiB  drip .*\n.*\n.*\n\n");
}

static const struct {
    const char *command;
    bool is_confined; /* to a user namespace, where nobody may open a deleted library */
} upgrades[] = {
    {"rm server libstore.so", false},
    {"cp /bin/true new && mv new server && cc -shared -o new -xc /dev/null && mv new libstore.so",
     false},
    {"rm server libstore.so", true},
};

TEST_EACH(a_running_program_keeps_its_names_through_an_upgrade, upgrades)
{
    file_put("store.c", "#include <stdlib.h>\nvoid *stock(void) { return malloc(70000); }\n");
    file_put("server.c", "#include <stdio.h>\nvoid *stock(void);\n"
                         "static void open_shop(void) { stock(); }\n"
                         "int main(void) { open_shop(); fputs(\"one\", stderr); getchar(); }\n");
    CC("-shared", "-fPIC", "-o", "libstore.so", "store.c");
    CC("-o", "server", "server.c", "-L.", "-lstore", "-Wl,-rpath,$ORIGIN");
    sandbox_private_shared_memory("size=64m");
    const char *script =
        textf("mkfifo in out; LD_PRELOAD='" SHIM "' ./server <in 2>out & "
              "exec 3>in 4<out; head -c3 <&4; %s; '" HEAPTALLY "' snapshot -q -o now.json $!",
              upgrades[_i].command);
    assert_status(upgrades[_i].is_confined ? RUN("unshare", "--map-root-user", "sh", "-c", script)
                                           : RUN_SHELL(script),
                  0);
    json_t *process = value_at(load_processes("now.json"), "0");
    assert_sites(process, "^stock open_shop main ", "live_bytes", 70000);
    ck_assert_uint_eq(json_array_size(value_at(process, "warnings")), 0);
}

TEST(a_caller_beside_unnamed_code_has_its_share)
{
    file_put("store.c", "#include <stdlib.h>\n"
                        "static void take(size_t mib) { malloc(mib << 20); }\n"
                        "void most(void) { take(6); }\nvoid least(void) { take(4); }\n");
    file_put("app.c", "void most(void), least(void);\n"
                      "int main(int count, char **words) { most(); if (count > 1) least(); }\n");
    CC("-w", "-s", "-shared", "-fPIC", "-o", "libstore.so", "store.c");
    CC("-o", "app", "app.c", "-L.", "-lstore", "-Wl,-rpath,$ORIGIN");
    assert_matches(RUN(HEAPTALLY, "run", "./app", "both")->err,
                   "10.0 MiB 100%  libstore.so\\+0x\\w+  60% under most$");
    assert_matches(RUN(HEAPTALLY, "run", "./app")->err,
                   "6.00 MiB 100%  libstore.so\\+0x\\w+  under most$");
}

static const struct {
    const char *program;
    const char *variable;
    int rank;
} slurm_processes[] = {
    {"script", "NOTHING=1", -1},      {"shell", "SLURM_STEP_ID=4294967290", -1},
    {"orted", "SLURM_STEP_ID=0", -1}, {"task", "SLURM_STEP_ID=0", 3},
    {"task", "SLURM_STEPID=7", 3},    {"solver", "PMI_RANK=5", 5},
};

TEST_EACH(of_slurms_processes_only_tasks_have_a_rank, slurm_processes)
{
    const char *path = textf("./%s", slurm_processes[_i].program);
    ck_assert_int_eq(symlink(ACTS, path), 0);
    JOB_RUN(.argv = ARGS(path), .preload = true,
            .env = ARGS("SLURM_JOB_ID=77", "SLURM_PROCID=3", slurm_processes[_i].variable));
    ck_assert_int_eq(int_at(final_process(PROFILES), "rank"), slurm_processes[_i].rank);
}
