/* Stacks through code that is in no file, or is Go's, and its names from perf maps. */
#include "tests/support/container.h"
#include "tests/support/go.h"
#include "tests/support/sites.h"
#include "tests/support/test.h"

#include <signal.h>
#include <unistd.h>

#define ENGINE PROGRAM("generated_code")
#define PROFILE(...) without_maps(RUN(HEAPTALLY, "run", "-q", "-o", PROFILES, __VA_ARGS__))

static const char *const modes[] = {"--stacks=sampled", "--stacks=all"};

/* The job has printed the paths of its maps. */
static void remove_maps(const struct job *job)
{
    g_auto(GStrv) lines = g_strsplit(job->out, "\n", 0);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, "/tmp/perf-"))
            unlink(*line);
}

static json_t *without_maps(struct job *job)
{
    remove_maps(job);
    assert_status(job, 0);
    return named_processes(PROFILES);
}

static void assert_scripts(json_t *process)
{
    assert_sites(process, "^make_array load main run_script ", "live_bytes", 4000000);
    assert_sites(process, "^make_array Cache.fill interpret main run_script ", "live_bytes",
                 4000000);
}

TEST_TIMES(stack_goes_through_generated_code_and_keeps_its_names, 4)
{
    const char *story = _i / 2 ? "in_thread" : "scripts";
    json_t *process = value_at(PROFILE(modes[_i % 2], "--", ENGINE, story), "0");
    assert_scripts(process);
    assert_sites(process,
                 _i / 2 ? " main run_script thread_main " : " main run_script scripts main ",
                 "live_bytes", 8000000);
    ck_assert_uint_eq(json_array_size(value_at(process, "warnings")), 0);
    const char *report = quiet_output(ARGS(HEAPTALLY, "report", "--depth=5", PROFILES));
    assert_matches(report, "main +app.js:7");
}

TEST(bare_preload_saves_the_names)
{
    assert_scripts(value_at(without_maps(RUN_PRELOADED(ENGINE, "scripts")), "0"));
}

TEST(map_that_stdio_flushes_at_exit_is_read)
{
    assert_sites(value_at(PROFILE("--", ENGINE, "unflushed"), "0"), "^make_array late interpret ",
                 "live_bytes", 4000000);
}

TEST(forked_child_has_its_parents_names_too)
{
    assert_sites(value_at(PROFILE("--", ENGINE, "forked"), "1"),
                 "^make_array childs parents forked main ", "live_bytes", 4000000);
}

TEST_EACH(code_keeps_its_name_when_its_place_is_used_again, modes)
{
    json_t *process = value_at(PROFILE(modes[_i], "--", ENGINE, "reused"), "0");
    assert_sites(process, "^make_array first interpret ", "live_bytes", 4000000);
    assert_sites(process, "^make_array second interpret ", "live_bytes", 4000000);
    assert_sites(process, "^make_array third or fourth interpret ", "live_bytes", 8000000);
}

TEST_EACH(garbage_frame_pointer_ends_the_stack, modes)
{
    json_t *process = value_at(PROFILE(modes[_i], "--", ENGINE, "garbage"), "0");
    assert_sites(process, "^make_small wild $", "allocations", 1000);
}

static const struct {
    const char *change;
    const char *warning;
} bad_maps[] = {
    {"mv $0 real; ln -s $PWD/real $0", "is a link"},
    {"rm $0; mkfifo $0", "is not a plain file"},
    {"chmod o+w $0", "can be written by anyone"},
    {"touch -d yesterday $0", NULL},
    {"rm $0", NULL},
};

TEST_EACH(map_that_cannot_be_trusted_names_nothing, bad_maps)
{
    json_t *process = value_at(PROFILE("--", ENGINE, "scripts", bad_maps[_i].change), "0");
    assert_sites(process, "^make_array [? ]+run_script scripts main ", "live_bytes", 4000000);
    ck_assert_uint_eq(json_array_size(value_at(process, "warnings")), !!bad_maps[_i].warning);
    const char *report = quiet_output(ARGS(HEAPTALLY, "report", "--depth=5", PROFILES));
    assert_matches(report, "from \\(generated code\\).*\n +from (run_script|interpret) ");
    assert_contains(report, "--perf-basic-prof");
    if (bad_maps[_i].warning)
        assert_contains(string_at(process, "warnings.0"), bad_maps[_i].warning);
}

TEST(running_and_killed_process_are_named_from_outside)
{
    struct job *job = JOB_START(.argv = ARGS(ENGINE, "waiting"), .preload = true);
    job_await(job, "ready");
    const char *pid = textf("%d", job->pid);
    struct job *running = RUN(HEAPTALLY, "report", "-o", "running.json", pid);
    job_stop(job, SIGKILL);
    struct job *killed = RUN(HEAPTALLY, "report", "-o", "killed.json", pid);
    remove_maps(job);
    assert_status(running, 0);
    assert_status(killed, 0);
    assert_scripts(value_at(named_processes("running.json"), "0"));
    assert_scripts(value_at(named_processes("killed.json"), "0"));
}

TEST(map_is_found_in_a_container_with_its_own_pids_and_tmp)
{
    /* The build may lie in the /tmp that gets covered. */
    assert_status(RUN("cp", ENGINE, SHIM, "."), 0);
    struct job *job =
        container_start(NEW_PIDS, "mount -t tmpfs tmpfs /tmp && HEAPTALLY_OUTPUT=/tmp/profiles "
                                  "LD_PRELOAD=./libheaptally.so exec ./generated_code waiting");
    job_await(job, "ready");
    assert_status(RUN(HEAPTALLY, "report", "-o", "seen.json", textf("%d", innermost_child(job))),
                  0);
    container_kill(job);
    assert_sites(value_at(named_processes("seen.json"), "0"), " load main ", "live_bytes", 4000000);
}

TEST(node_has_its_javascript_functions)
{
    file_put("app.js", "const kept = [];\n"
                       "function loadImages() {\n"
                       "    for (let i = 0; i < 8; i++) kept.push(new ArrayBuffer(1000000));\n"
                       "}\n"
                       "function start() { loadImages(); }\n"
                       "start();\n"
                       "console.log(`/tmp/perf-${process.pid}.map`);\n");
    json_t *process = value_at(PROFILE("--stacks=all", "--", "node", "--perf-basic-prof",
                                       "--interpreted-frames-native-stack", "app.js"),
                               "0");
    ck_assert_int_ge(sum_of_sites(process, " loadImages start .* node::", "allocated_bytes"),
                     8000000);
    assert_matches(quiet_output(ARGS(HEAPTALLY, "report", PROFILES)),
                   "^Functions by.*\n.*%  loadImages  app.js:2\n +from start ");
}

TEST(stack_goes_past_cgo_to_the_go_callers)
{
    file_put("main.go", "package main\n"
                        "// #include <stdlib.h>\n"
                        "// __attribute__((noinline)) void *make_tile(void) {\n"
                        "//     void *volatile tile = malloc(3000000);\n"
                        "//     return tile;\n"
                        "// }\n"
                        "import \"C\"\n"
                        "//go:noinline\n"
                        "func loadImages() { C.malloc(5000000) }\n"
                        "//go:noinline\n"
                        "func drawTiles(done chan int) { C.make_tile(); done <- 1 }\n"
                        "func main() {\n"
                        "    done := make(chan int)\n"
                        "    go drawTiles(done)\n"
                        "    loadImages()\n"
                        "    <-done\n"
                        "}\n");
    /* Go's .debug_frame, which is plain here, would lead astray. */
    go_build("-ldflags=-compressdwarf=false");
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        json_t *process = value_at(PROFILE(modes[i], "--", "./main"), "0");
        assert_sites(process, " main.loadImages main.main runtime.main ", "live_bytes", 5000000);
        assert_sites(process, "^make_tile .* main.drawTiles ", "live_bytes", 3000000);
        assert_matches(quiet_output(ARGS(HEAPTALLY, "report", PROFILES)),
                       "^Functions by.*\n.*%  main.loadImages  main.go:.*\n(?s).*%  make_tile ");
        assert_status(RUN("rm", "-r", PROFILES), 0);
    }
}
