/* Reading more than one process, or one process more than once. */
#include "tests/support/test.h"

#include <sched.h>

static int64_t folded_total(const char *paths)
{
    const char *script = textf(
        "'" HEAPTALLY "' report -f folded %s | awk '{ sum += $NF } END { print sum }'", paths);
    return g_ascii_strtoll(assert_status(RUN_SHELL(script), 0)->out, NULL, 10);
}

static void profile_exactly(const char *program, const char *argument)
{
    assert_status(
        RUN(HEAPTALLY, "run", "--stacks=all", "--peak=exact", "-o", PROFILES, program, argument),
        0);
}

TEST(blocks_that_a_child_inherited_are_ranked_once)
{
    profile_exactly(PROGRAM("known_calls"), "fork");
    ck_assert_int_eq(folded_total(PROFILES), 7012 + 500);
}

TEST(snapshots_of_one_process_are_not_added_up)
{
    profile_exactly(PROGRAM("uses_everything"), NULL);
    ck_assert_uint_eq(files_count(PROFILES "/*.json"), 2);
    ck_assert_int_eq(folded_total(PROFILES "/*.json"),
                     int_at(final_process(PROFILES), "totals.peak_bytes"));

    assert_status(RUN_SHELL("'" HEAPTALLY "' report -o both.json " PROFILES "/*.json"), 0);
    ck_assert_uint_eq(json_array_size(load_processes("both.json")), 2);
    assert_lacks(assert_status(RUN(HEAPTALLY, "diff", "both.json", PROFILES), 0)->out,
                 "2 processes");
}

TEST(bare_preload_points_to_the_profiles_of_its_descendants)
{
    struct job *job = assert_status(RUN_PRELOADED(PROGRAM("known_calls"), "fork"), 0);
    assert_contains(job->err, "holds 2 profiles");
}

TEST(launchers_pid_stands_for_its_command)
{
    struct job *job = JOB_START(.argv = ARGS(HEAPTALLY, "run", "-o", PROFILES, "cat"));
    job_send(job, "ready\n");
    job_await(job, "ready");
    assert_status(RUN(HEAPTALLY, "snapshot", "-o", "now.json", textf("%d", job->pid)), 0);
    ck_assert_int_eq(int_at(load_processes("now.json"), "0.ppid"), job->pid);
    assert_status(job_finish(job), 0);
}

TEST(dash_is_stdin_even_beside_a_folder_of_that_name)
{
    file_put("-/empty", "");
    struct job *job = JOB_RUN(.argv = ARGS(HEAPTALLY, "report", "-"),
                              .input = file_text(SOURCE("tests/fixtures/server.v1.json")));
    assert_contains(assert_status(job, 0)->out, "Peak heap");
}

TEST(ranking_by_lost_bytes_without_a_scan_is_refused_in_any_format)
{
    profile_exactly(PROGRAM("known_calls"), "phases");
    assert_contains(
        assert_status(RUN(HEAPTALLY, "report", "--sort=lost", "-f", "folded", PROFILES), 1)->err,
        "--leaks");
}

/* Other threads parse files before their turn, where there is more than one processor. */
TEST(many_files_are_read_alike_on_one_processor_and_on_all)
{
    for (int pid = 10; pid < 40; pid++)
        file_put(
            textf("run/a.%d.json", pid),
            textf("{\"format\": \"heaptally-profile\", \"version\": 1, \"processes\": [{\"pid\": "
                  "%d, \"totals\": {\"allocations\": %s}}]%s",
                  pid, pid == 31 ? "-1" : textf("%d", pid), pid == 17 ? "" : "}"));
    struct job *together = assert_status(RUN(HEAPTALLY, "report", "-f", "json", "run"), 1);
    ck_assert_uint_eq(json_array_size(value_at(parse_json(together->out), "processes")), 28);
    assert_matches(together->err,
                   "\\A.* run/a.17.json is cut short.*\n.* run/a.31.json is damaged.*\n\\z");
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    struct job *in_turn = assert_status(RUN(HEAPTALLY, "report", "-f", "json", "run"), 1);
    ck_assert_str_eq(in_turn->out, together->out);
    ck_assert_str_eq(in_turn->err, together->err);
}

TEST(run_names_every_profile_of_a_tree_and_leaves_nothing_else)
{
    assert_status(RUN(HEAPTALLY, "run", "-o", PROFILES, "sh", "-c",
                      "for i in 1 2 3 4 5 6 7 8; do \"$0\" fork; done; :", PROGRAM("known_calls")),
                  0);
    const char *script =
        "cd " PROFILES " && ls -A | grep -v '[.]json$'; jq -c '.processes[0].call_tree"
        " | [.resolved, any(.locations[].lines[]; .function == \"main\")]' known_calls.*"
        " | sort | uniq -c";
    assert_matches(assert_status(RUN_SHELL(script), 0)->out, "\\A +16 \\[true,true\\]\n\\z");
}
