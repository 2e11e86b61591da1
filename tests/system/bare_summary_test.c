/* The functions that the library names by itself. */
#include "tests/support/puppet.h"
#include "tests/support/test.h"

#include <signal.h>

static char *holders_in(const char *summary)
{
    return captured(summary, "^Top holders at the peak.*\n((?:.+\n)+)");
}

static char *without_places(const char *holders)
{
    g_autoptr(GRegex) place = g_regex_new("(%  \\S+).*", 0, 0, NULL);
    return keep(g_regex_replace(place, holders, -1, 0, "\\1", 0, NULL));
}

static char *bare_holders(const char *const *command)
{
    return holders_in(assert_status(JOB_RUN(.argv = command, .preload = true), 0)->err);
}

TEST(holders_are_demangled_and_blamed_past_wrappers)
{
    assert_matches(bare_holders(ARGS(PROGRAM("sites_shop"))),
                   "\\A +~?2.86 MiB .*  shop::open  sites_shop\n"
                   " +0.98 MiB .*  shop::take_orders<char \\[1024\\]>  sites_shop\n");
}

TEST(names_that_try_a_demangler_read_as_in_the_command)
{
    char *holders = bare_holders(ARGS(PROGRAM("odd_names")));
    assert_matches(holders,
                   "%  deep  odd_names\n.*%  main::{lambda}  .*\n.*%  shop::open::{closure}");
    struct job *run = assert_status(RUN(HEAPTALLY, "run", "--", PROGRAM("odd_names")), 0);
    ck_assert_str_eq(without_places(holders), without_places(holders_in(run->err)));
}

TEST(a_stripped_program_has_the_same_holders_as_in_the_command)
{
    const char *script = "my %h; $h{$_} = [$_] for 1..1e5";
    char *holders = bare_holders(ARGS("perl", "-e", script));
    struct job *run = assert_status(RUN(HEAPTALLY, "run", "--", "perl", "-e", script), 0);
    assert_contains(holders, "Perl_more_sv");
    ck_assert_str_eq(without_places(holders), without_places(holders_in(run->err)));
}

TEST(mapped_memory_has_its_holders)
{
    struct job *job = JOB_RUN(.argv = ARGS(PROGRAM("pool"), "pool", "32"), .preload = true);
    assert_matches(job->err, "^Mapped by .*%  \\w+  pool$");
}

static char *changes_at(struct job *puppet, int snapshot)
{
    kill(puppet->pid, SIGUSR1);
    job_await(puppet, textf("snapshot-%d.json", snapshot));
    const char *summary = strstr(job_stderr(puppet), textf(", snapshot %d ", snapshot));
    return captured(summary, "^(Changed since .*\n(?:.+\n)+)");
}

TEST(a_signal_names_what_changed_since_the_last_summary)
{
    struct job *puppet = puppet_start(NULL);
    puppet_do(puppet, "hold 1048576; hold 300");
    assert_matches(changes_at(puppet, 1), "the start\n +\\+1.00 MiB  hold  puppet\n\\z");
    puppet_do(puppet, "drop 1; hoard 5120");
    assert_matches(changes_at(puppet, 2),
                   "snapshot 1\n +\\+5.00 KiB  hoard  puppet\n +-300 B  hold  puppet\n\\z");
    assert_status(RUN(HEAPTALLY, "snapshot", "-q", pid_text(puppet)), 0);
    puppet_do(puppet, "drop 1");
    assert_matches(changes_at(puppet, 4), "snapshot 2\n +-5.00 KiB  hoard  puppet\n\\z");
}

static const char *const upgrades[] = {"rm server", "cp /bin/ls new && mv new server",
                                       "rm server && mkfifo server"};

TEST_EACH(a_program_that_was_upgraded_keeps_its_names, upgrades)
{
    assert_status(RUN("cp", PROGRAM("puppet"), "server"), 0);
    struct job *server = JOB_START(.argv = ARGS("./server"), .preload = true);
    puppet_do(server, "hoard 4096");
    assert_status(RUN_SHELL(upgrades[_i]), 0);
    assert_matches(holders_in(assert_status(job_finish(server), 0)->err), "%  hoard  server$");
}

TEST(a_small_leak_is_named_as_rising_with_and_without_the_command)
{
    const char *rising = "^Still rising.*\n +[\\d.]+ .iB/\\w+  leak  humps.*\n\n";
    assert_matches(RUN_PRELOADED(PROGRAM("humps"), "leaky")->err, rising);
    assert_matches(RUN(HEAPTALLY, "run", "--", PROGRAM("humps"), "leaky")->err, rising);
    assert_lacks(RUN_PRELOADED(PROGRAM("humps"), "steady")->err, "rising");
}
