#include "tests/support/puppet.h"
#include "tests/support/test.h"

#include <signal.h>

/* The socket is in the test's folder, and the runner ends the server with the test. */
#define TMUX(...) \
    assert_status(RUN("tmux", "-u", "-S", "tmux.socket", "-f", "/dev/null", __VA_ARGS__), 0)
#define PRESS(...) TMUX("send-keys", __VA_ARGS__)

static void open_top(const char *environment, const char *pid)
{
    TMUX("new-session", "-d", "-x", "80", "-y", "24",
         textf("%s '%s' top -i 50ms %s; echo top left with $?; exec cat", environment, HEAPTALLY,
               pid));
}

/* Returns the first screen that matches. */
static const char *await_screen(const char *pattern)
{
    for (gint64 deadline = deadline_after(WAIT_SECONDS / 2);;
         g_usleep(10 * WAIT_STEP_MICROSECONDS)) {
        const char *screen = TMUX("capture-pane", "-p")->out;
        if (g_regex_match_simple(pattern, screen, G_REGEX_MULTILINE, 0))
            return screen;
        ck_assert_msg(g_get_monotonic_time() < deadline, "no match for /%s/ in:\n%s", pattern,
                      screen);
    }
}

static void quit_top(void)
{
    PRESS("q");
    await_screen("top left with 0");
    TMUX("kill-server");
}

static struct job *watched_puppet(const char *orders)
{
    struct job *puppet = puppet_start(ARGS("HEAPTALLY_STACKS=all"));
    puppet_do(puppet, orders);
    open_top("", pid_text(puppet));
    await_screen("q quit");
    return puppet;
}

static void resize(int columns, int rows)
{
    TMUX("resize-window", "-x", textf("%d", columns), "-y", textf("%d", rows));
}

TEST(top_follows_a_growing_process)
{
    struct job *puppet = watched_puppet("phase load; hold 8388608; end phase; phase serve");
    await_screen(textf("puppet \\(pid %d\\) up .*, in phase serve\n Heap +8.00 MiB", puppet->pid));
    puppet_do(puppet, "hold 2097152; hold 4194304; drop 1");
    await_screen("Heap +10.0 MiB +Peak +14.0 MiB +RSS +[0-9.]+ MiB +Growth \\+2.00 MiB");
    await_screen("^ 14.0 MiB │.*╌(.*\n)+ +│.*█\n +0 B └─ █ heap  ╌ peak  · RSS");
    await_screen(
        "^ load +8.00 MiB +0 B +8.00 MiB .*\n serve  current +2.00 MiB +\\+2.00 MiB +6.00 MiB");
    PRESS("z");
    await_screen("└─ █ heap .* last ");
    PRESS("0");
    await_screen("Growth 0 B");
    puppet_do(puppet, "churn");
    await_screen("Allocs/s [1-9].* Frees/s [1-9].* Bytes/s [1-9]");
    quit_top();
}

TEST(keys_switch_tables_and_sort_them)
{
    struct job *puppet = watched_puppet("@hold 100; tag cache; hoard 5242880; end tag");
    puppet_do(puppet, "task get; tag buffers; hold 1048576; end task");
    PRESS("Tab");
    await_screen("^ Thread .*\n puppet +6.00 MiB.*\n helper +100 B");
    PRESS("3");
    await_screen("▼Live.*\n cache +5.00 MiB.*\n buffers +1.00 MiB +\\+1.00 MiB");
    PRESS("g");
    await_screen("▼Growth.*\n buffers .*\n cache ");
    PRESS("r");
    await_screen("▲Growth.*\n cache .*\n buffers ");
    PRESS("<", "<");
    await_screen("Tag▲.*\n buffers .*\n cache ");
    PRESS("Right");
    await_screen("^ hoard  puppet.c:\\d+ +5.00 MiB.*\n hold  puppet.c:\\d+ +1.00 MiB(.*\n)+ Called "
                 "from obey < main$");
    puppet_do(puppet, "hold 1048576");
    await_screen("^ hold  puppet.c:\\d+ +2.00 MiB +\\+1.00 MiB");
    PRESS("6");
    await_screen("^ get +1.00 MiB +1.00 MiB +\\+1.00 MiB +1\\b");
    PRESS("?");
    await_screen("Sort by growth");
    PRESS("x");
    quit_top();
}

TEST(top_opens_on_mapped_memory_when_that_is_the_most)
{
    struct job *job =
        JOB_START(.argv = ARGS(PROGRAM("pool"), "pool", "32", "drop", "16", "wait", "0"),
                  .preload = true);
    job_await(job, "ready");
    open_top("", pid_text(job));
    await_screen("^ Mapped +32.0 MiB +Peak +48.0 MiB .*\n Heap ");
    await_screen(
        "━ mapped(.*\n)+ Function .*Calls/s.*\n take  pool.c:\\d+ +32.0 MiB +0 B +48.0 MiB");
    quit_top();
}

TEST(the_sites_turn_to_each_peak_also_after_the_end)
{
    struct job *puppet = watched_puppet("hold 4194304; drop 1; hoard 1048576");
    puppet_do(puppet, "hold 2097152; drop 1; hold 8; drop 1");
    for (int round = 0; round < 2; round++) {
        PRESS("m");
        await_screen(
            "Holders of 4.00 MiB in the highest peak(.*\n)+.*▼At peak.*\n hold .* 4.00 MiB");
        PRESS("m");
        await_screen("Holders of 3.00 MiB in peak 2, at .*\n.*│.*▼(.*\n)+.*▼Then.*\n"
                     " hold .* 2.00 MiB.*\n hoard .* 1.00 MiB .* 1.00 MiB");
        PRESS("m");
        await_screen("in the highest peak(.*\n)+.*▼At peak");
        PRESS("M");
        assert_lacks(await_screen("▼Live.*At peak.*\n hoard (.*\n)+ q quit"), "Holders");
        if (round == 0)
            job_finish(puppet);
        await_screen("exited with status 0");
    }
    quit_top();
}

TEST(the_sites_turn_to_pinners)
{
    struct job *job = JOB_START(.argv = ARGS(PROGRAM("pins"), "one_to_a_page"), .preload = true);
    job_await(job, "ready");
    open_top("", pid_text(job));
    await_screen("q quit");
    PRESS("P");
    await_screen("Pinners of 14.\\d MiB that is free, but shares pages(.*\n)+.*▼Pinned.*\n "
                 "keep_one .* 14.\\d MiB");
    PRESS("P", "1", "G");
    await_screen("▼Rising +At peak");
    quit_top();
}

TEST(only_uncertain_sites_are_marked)
{
    struct job *job = JOB_START(.argv = ARGS(PROGRAM("drips"), "deep", "stay"), .preload = true);
    await_snapshot(PROFILES, job->pid, 2);
    open_top("", pid_text(job));
    await_screen("q quit");
    PRESS("4");
    await_screen("^ fill_cache [^~\n]* 57.2 MiB[^~\n]*\n leak .* ~188 KiB");
    quit_top();
}

TEST(a_long_table_scrolls)
{
    watched_puppet("names 50");
    PRESS("3", "<", "End");
    await_screen("^ name 49 .*\n 50/50 ");
    PRESS("Home", "Down");
    await_screen("^ name 0 .*\n name 1 (.*\n)+ 2/50 ");
    quit_top();
}

TEST(pause_freezes_the_display_and_s_saves_a_snapshot)
{
    struct job *puppet = watched_puppet("hold 100");
    PRESS("Space");
    await_screen("PAUSED");
    puppet_do(puppet, "hold 200");
    PRESS("s");
    assert_matches(await_screen("Saved puppet.\\d+.snapshot-1.json"), "Heap +100 B");
    ck_assert_int_eq(int_at(await_snapshot(PROFILES, puppet->pid, 1), "totals.live_bytes"), 300);
    PRESS("Space", "5");
    await_screen("^ 2  open +0 B.*\n 1 +300 B");
    quit_top();
}

TEST(top_fits_itself_to_any_size_of_terminal)
{
    watched_puppet("hold 1000");
    resize(140, 40);
    await_screen("Blocks +Bytes/s +Allocations");
    resize(30, 8);
    await_screen("\\A puppet.*\n Heap +0.98 KiB\n(.*\n){3} Phase +▼Live\n main.*KiB\n q quit");
    const int sizes[][2] = {{1, 1}, {2, 30}, {200, 2}, {11, 5}, {31, 16}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        resize(sizes[i][0], sizes[i][1]);
        PRESS("z", "Tab", "End", "NPage", ">", "?", "x");
    }
    resize(80, 24);
    PRESS("1");
    await_screen("\\A puppet(.*\n){23} q quit");
    quit_top();
}

TEST(hostile_and_wide_names_stay_text_in_their_column)
{
    struct job *puppet = watched_puppet(
        "phase \033[2J\033]0;owned\a%n\xff; hold 300; "
        "phase 漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字; "
        "hold 200");
    puppet_do(puppet, "phase plain; hold 100");
    const char *screen = await_screen("^ plain .* 100 B(.*\n)+ q quit");
    assert_contains(screen, " \\x1b[2J\\x1b]0;owned\\x07");
    const char *wide = captured(screen, "^( 漢.*?) 200 B");
    ck_assert_int_eq(g_utf8_strlen(wide, -1) + count_occurrences(wide, "漢") +
                         count_occurrences(wide, "字"),
                     (long)strlen(captured(screen, "^( plain.*?) 100 B")));
    quit_top();
}

TEST(without_unicode_the_screen_is_ascii)
{
    struct job *puppet = puppet_start(NULL);
    puppet_do(puppet, "phase größe; hold 8000000");
    open_top("LC_ALL=C", pid_text(puppet));
    ck_assert(g_str_is_ascii(await_screen("\\+- # heap(.*\n)+ gr\\?\\?e (.*\n)+ q quit")));
    quit_top();
}

TEST(top_keeps_the_final_figures_of_a_process_that_exits)
{
    struct job *puppet = watched_puppet("hold 100");
    job_send(puppet, "hoard 200\nexit 3\n");
    job_finish(puppet);
    await_screen("exited with status 3 after .*\n Heap +300 B");
    PRESS("4", "s");
    await_screen("^ hoard .* 200 B(.*\n)+ No snapshot: process \\d+ has ended");
    quit_top();
}

TEST(top_says_how_to_save_a_killed_process_and_leaves_its_record)
{
    struct job *puppet = watched_puppet("hoard 100");
    job_stop(puppet, SIGKILL);
    await_screen(
        textf("was killed(.*\n)+ To save these figures: heaptally report %d", puppet->pid));
    PRESS("4");
    await_screen("^ hoard .* 100 B");
    quit_top();
    ck_assert_int_eq(int_at(recovered_process(puppet->pid), "totals.live_bytes"), 100);
}

TEST(top_follows_exec_and_says_when_it_cannot)
{
    struct job *puppet = watched_puppet("phase first; hold 5000");
    puppet_do(puppet, "exec " PROGRAM("puppet") "; phase second; hold 70");
    assert_lacks(await_screen("in phase second\n Heap +70 B(.*\n)+ second "), "first");
    job_send(puppet, "escape /bin/cat\n");
    await_screen("was replaced by /bin/cat");
    quit_top();
}

TEST(the_list_shows_processes_come_and_go_and_opens_one)
{
    struct job *small = puppet_start(NULL);
    puppet_do(small, "hold 100");
    open_top("", "");
    await_screen("100 B of heap in 1 running process$");
    struct job *large = puppet_start(NULL);
    puppet_do(large, "hold 2097152");
    await_screen(
        textf("^ +%d puppet  main +2.00 MiB.*\n +%d puppet  main +100 B", large->pid, small->pid));
    PRESS("Down", "Enter");
    await_screen(textf("puppet \\(pid %d\\)", small->pid));
    job_stop(large, SIGKILL);
    job_finish(small);
    PRESS("Escape");
    await_screen(textf("0 running processes\n.*\n +%d puppet  ended .*\n\n", large->pid));
    quit_top();
}

TEST(a_long_name_leaves_room_to_say_that_a_process_has_ended)
{
    assert_status(RUN("cp", PROGRAM("puppet"), "a-puppet-with-a-very-long-name"), 0);
    struct job *puppet = puppet_start(NULL);
    puppet_do(puppet, "exec ./a-puppet-with-a-very-long-name; hold 100");
    job_stop(puppet, SIGKILL);
    open_top("", "");
    await_screen("\\d a-puppet\\S*\\.\\.\\.  ended +100 B");
    quit_top();
}

TEST(an_unknown_terminal_gets_one_line)
{
    open_top("TERM=no-such", pid_text(puppet_start(NULL)));
    await_screen("\\Aheaptally: the terminal type 'no-such' is unknown(.*\n)+top left with 1");
    TMUX("kill-server");
}

TEST(on_a_pipe_top_prints_a_line_for_each_interval_until_the_end)
{
    struct job *puppet = puppet_start(NULL);
    puppet_do(puppet, "hold 1000");
    const char *three =
        assert_status(RUN(HEAPTALLY, "top", "-i", "10ms", "-n", "3", pid_text(puppet)), 0)->out;
    assert_matches(
        three, "\\A +seconds +live_bytes +peak_bytes +rss_bytes +blocks +allocs/s +frees/s phase\n"
               "( +[0-9.]+ +1000 +1000 +\\d+ +1 +\\d+ +0 main\n){3}\\z");
    assert_matches(assert_status(RUN(HEAPTALLY, "top"), 0)->out,
                   textf("\\A +pid .*\n +%d running +1000 +1000 .* puppet\n\\z", puppet->pid));

    struct job *top = JOB_START(.argv = ARGS(HEAPTALLY, "top", "-i", "10ms", pid_text(puppet)));
    puppet_do(puppet, "phase a\033b");
    job_await(top, " a\\x1bb\n");
    puppet_do(puppet, "hold 234");
    job_finish(puppet);
    assert_matches(assert_status(job_finish(top), 0)->out, " 1234 +1234 .* exit\n\\z");
    assert_contains(top->err, "exited with status 0");
}

TEST(watching_writes_nothing_to_the_record)
{
    struct job *puppet = puppet_start(NULL);
    puppet_do(puppet, "hold 1000");
    const char *checksum = "head -c 4M /dev/shm/heaptally-*/* | cksum";
    const char *before = assert_status(RUN_SHELL(checksum), 0)->out;
    open_top("", pid_text(puppet));
    await_screen("q quit");
    PRESS("4");
    await_screen("Function");
    quit_top();
    ck_assert_str_eq(RUN_SHELL(checksum)->out, before);
}
