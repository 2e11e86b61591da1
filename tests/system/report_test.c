#include "tests/support/test.h"

#include <signal.h>
#include <unistd.h>

#define SERVER SOURCE("tests/fixtures/server.v1.json")
#define HEADING "{\"format\": \"heaptally-profile\", \"version\": 1, \"processes\": "
#define ONE_PROCESS(members) HEADING "[{\"totals\": {}, " members "}]}"

static const char *const section_rows[] = {
    "^small, up to 4 KiB +3.00 MiB +2.00 MiB +1,000 +2,990 +4.00 MiB$",
    "^2.00 KiB +2,990 +>99% +#{40}$",
    "^Rounding up to size classes added 1.00 MiB \\(8%\\)",
    "^serve +worker +6.00 MiB +0 B +2,000 +10.0 MiB$",
    "^load +cache +2.00 MiB +2.00 MiB +1,000 +2.00 MiB$",
    "^serve +1.00 s +3.00 s +2.00 MiB +8.00 MiB +2.00 MiB +6.00 MiB +1,000$",
    "^ +3.00 s +4.00 MiB +8.00 MiB +11.0 MiB +#{36}$",
    "^1 warm +0 ns +1.00 s +0 B +2.00 MiB +2.00 MiB +\\+2.00 MiB$",
    "^worker +1,500 +500 +25%$",
    "^worker +server +500 +500 KiB$",
    "^request +200 +1.00 MiB +2,000 +10.0 MiB +0 B$",
    "^ +1.00 ms +2,000 +10.0 MiB +#+ +0 +0 B$",
    "^allocate +4.00 KiB +30 +20 ns +900 ns +1.00 us +80.0 ms$",
    "80.0 ms in the allocator, 2% of the run time",
};

TEST(a_version_1_profile_shows_every_section)
{
    const char *text = assert_status(RUN("env", "LC_ALL=C", HEAPTALLY, "report", SERVER), 0)->out;
    for (size_t i = 0; i < COUNT_OF(section_rows); i++)
        assert_matches(text, section_rows[i]);
    ck_assert_msg(!g_regex_match_simple(".{81}| \n", text, 0, 0), "ragged:\n%s", text);
}

TEST(empty_sections_are_left_out_and_unknown_keys_ignored)
{
    file_put("bare.json",
             ONE_PROCESS("\"command\": [\"/bin/ls\"], \"pid\": 1e+2, \"later\": [1.5]"));
    const char *text = assert_status(RUN(HEAPTALLY, "report", "bare.json"), 0)->out;
    assert_contains(text, "heaptally: ls (pid 100)");
    assert_lacks(text, "Sizes");
    assert_lacks(text, "Phase");
}

TEST(a_byte_order_mark_and_crlf_change_nothing)
{
    assert_status(
        RUN_SHELL("{ printf '\\357\\273\\277'; sed 's/$/\\r/' '" SERVER "'; } > saved.json"), 0);
    ck_assert_str_eq(RUN(HEAPTALLY, "report", "saved.json")->out,
                     RUN(HEAPTALLY, "report", SERVER)->out);
}

static const struct {
    const char *content;
    const char *cause;
} bad_files[] = {
    {"", "is empty"},
    {"\177ELF", "is not a heaptally profile"},
    {"{\"name\": \"left-pad\"}", "is not a heaptally profile"},
    {HEADING "[{\"pid\": 1", "is cut short"},
    {HEADING "[{\"program\": \"so", "is cut short"},
    {HEADING "[{\"pid\": 1,, \"ppid\": 2}]}", "is damaged at line 1"},
    {HEADING "\n[{\"sites\": [{\n\"frames\": [1 2]}]}]}", "is damaged at line 3"},
    {ONE_PROCESS("\"pid\": 1") " {}", "is damaged at line 1"},
    {ONE_PROCESS("\"host\": \"a\\u0000b\""), "is damaged at line 1: text may not hold"},
    {ONE_PROCESS("\"pid\": 1, \"ppid\": 0, \"pid\": 2"), ".pid is there more than once"},
    {ONE_PROCESS("\"pid\": 9223372036854775808"), ".pid is not a whole number"},
    {ONE_PROCESS("\"sites\": [{\"frames\": 1}]"), ".sites[0].frames is not a list"},
    {HEADING "[]}", "has no processes"},
    {HEADING "[{}]}", "processes[0].totals is missing"},
    {HEADING "[7]}", "processes[0] is not an object"},
    {"{\"format\": \"heaptally-profile\", \"version\": 2}", "needs a newer heaptally"},
    {ONE_PROCESS("\"arenas\": [{}, {\"name\": 3}]"), ".arenas[1].name is not text"},
    {ONE_PROCESS("\"phases\": [{\"live_bytes\": 1.5}]"), ".phases[0].live_bytes is not a whole"},
    {ONE_PROCESS("\"state\": \"asleep\""), ".state is not one of running,"},
    {ONE_PROCESS("\"pid\": null"), ".pid is not a whole number"},
    {ONE_PROCESS("\"duration_ns\": -1"), ".duration_ns is out of range"},
    {ONE_PROCESS("\"tags\": [{\"allocations\": 2000000000000000000}, {\"allocations\": "
                 "2000000000000000000}]"),
     "too large to add"},
};

TEST_EACH(a_bad_profile_gets_one_line_with_its_cause, bad_files)
{
    file_put("bad.json", bad_files[_i].content);
    struct job *job = assert_status(RUN(HEAPTALLY, "report", "-o", "out.txt", "bad.json"), 1);
    assert_matches(job->err, "\\Aheaptally: bad.json .*\n\\z");
    assert_contains(job->err, bad_files[_i].cause);
    ck_assert(!file_exists("out.txt"));
}

TEST(an_oversized_profile_is_refused_unread)
{
    assert_status(RUN("truncate", "-s", "2G", "huge.json"), 0);
    assert_contains(assert_status(RUN(HEAPTALLY, "report", "huge.json"), 1)->err,
                    "larger than 1.00 GiB");
}

TEST(a_folder_gives_its_final_profiles_and_each_counts_once)
{
    file_put("run/a.1.json", ONE_PROCESS("\"pid\": 1, \"program\": \"a\", \"start_unix_ns\": 2"));
    file_put("run/b.2.json", ONE_PROCESS("\"pid\": 2, \"program\": \"b\", \"start_unix_ns\": 1"));
    file_put("run/b.2.snapshot-1.json", ONE_PROCESS("\"pid\": 2, \"snapshot\": 1"));
    file_put("run/notes.json", "{}");
    json_t *all = parse_json(RUN(HEAPTALLY, "report", "-f", "json", "run", "run/a.1.json")->out);
    ck_assert_uint_eq(json_array_size(value_at(all, "processes")), 2);
    ck_assert_str_eq(string_at(all, "processes.0.program"), "b");
    assert_contains(RUN(HEAPTALLY, "report", "--process=a", "run")->out, "heaptally: a (pid 1) is");
}

TEST(an_input_is_never_overwritten)
{
    file_put("run/a.1.json", file_text(SERVER));
    assert_status(RUN("ln", "-s", "run/a.1.json", "link"), 0);
    assert_contains(assert_status(RUN(HEAPTALLY, "report", "-o", "link", "run"), 1)->err,
                    "is an input");
    ck_assert_str_eq(file_text("run/a.1.json"), file_text(SERVER));
}

TEST(a_failed_write_keeps_the_old_file)
{
    file_put("out/report.txt", "old");
    struct job *job =
        RUN_SHELL("ulimit -f 1; exec '" HEAPTALLY "' report -o out/report.txt '" SERVER "'");
    assert_contains(assert_status(job, 1)->err, "File too large");
    ck_assert_str_eq(file_text("out/report.txt"), "old");
    ck_assert_str_eq(RUN("ls", "-A", "out")->out, "report.txt\n");
}

TEST(a_pid_is_read_while_it_runs_and_recovered_once_after_a_kill)
{
    struct job *holder =
        JOB_START(.argv = ARGS(PROGRAM("hold_then"), "5000000", "wait"), .preload = true);
    const char *pid = textf("%d", holder->pid);
    job_await(holder, "holding");
    struct job *live = assert_status(RUN(HEAPTALLY, "report", pid), 0);
    assert_contains(live->err, "still running");
    assert_contains(live->out, "Now        4.77 MiB in 1 block\n");

    job_stop(holder, SIGKILL);
    assert_contains(assert_status(RUN(HEAPTALLY, "report", pid), 0)->out, "was killed or crashed");
    json_t *process = final_process(PROFILES);
    ck_assert_str_eq(string_at(process, "state"), "killed");
    ck_assert_int_eq(int_at(process, "totals.live_bytes"), 5000000);
    assert_contains(assert_status(RUN(HEAPTALLY, "report", pid), 1)->err, "there is no process");
}

TEST(a_pid_without_a_sound_record_gets_its_cause)
{
    assert_contains(assert_status(RUN(HEAPTALLY, "report", textf("%d", getpid())), 1)->err,
                    "not started under heaptally");
    sandbox_private_shared_memory("size=64m");
    struct job *killed = RUN_PRELOADED(PROGRAM("hold_then"), "1", "kill");
    assert_status(
        RUN_SHELL("for record in /dev/shm/heaptally-*/*; do echo scribble > $record; done"), 0);
    assert_contains(assert_status(RUN(HEAPTALLY, "report", textf("%d", killed->pid)), 1)->err,
                    "the record of");
}
