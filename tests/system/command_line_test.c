#include "report/cli/command.h"
#include "tests/support/test.h"

static const struct {
    const char *const *words;
    const char *message;
} wrong_calls[] = {
    {ARGS(HEAPTALLY, "reprot"), "did you mean 'report'?"},
    {ARGS(HEAPTALLY, "--verison"), "did you mean '--version'?"},
    {ARGS(HEAPTALLY, "sort"), "heaptally run -- sort"},
    {ARGS(HEAPTALLY, "a\033\nb"), "'a\\x1b\\x0ab' is not a command"},
    {ARGS(HEAPTALLY, "run"), "too few arguments; usage: heaptally run"},
    {ARGS(HEAPTALLY, "run", "--stakcs=all", "true"), "did you mean --stacks?"},
    {ARGS(HEAPTALLY, "run", "-z", "true"), "no option -z"},
    {ARGS(HEAPTALLY, "run", "--limit"), "--limit needs a value"},
    {ARGS(HEAPTALLY, "run", "--limit=1,5G", "true"), "--limit: '1,5G' is ambiguous"},
    {ARGS(HEAPTALLY, "run", "--signal=KILL", "true"), "cannot ask for a snapshot"},
    {ARGS(HEAPTALLY, "report", "--format=pdf", "x"), "'pdf' is not one of text, json,"},
    {ARGS("env", "HEAPTALLY_PEAK=high", HEAPTALLY, "run", "true"), "HEAPTALLY_PEAK: 'high'"},
    {ARGS(HEAPTALLY, "top", "-i", "fast"), "'fast' is not a time"},
    {ARGS(HEAPTALLY, "top", "-i", "0"), "not between 10ms and 24h"},
    {ARGS(HEAPTALLY, "top", "-i", "nan"), "not between 10ms and 24h"},
    {ARGS(HEAPTALLY, "snapshot", "-i", "1,5s", "1"), "'1,5s' is not a time"},
    {ARGS(HEAPTALLY, "snapshot", "-n", "3", "1"), "--count needs --interval"},
    {ARGS(HEAPTALLY, "snapshot", "-i", "1s", "-o", "-", "1"), "cannot be stdout"},
    {ARGS(HEAPTALLY, "phase", "1"), "needs a name"},
    {ARGS(HEAPTALLY, "phase", "1", ""), "needs a name"},
    {ARGS(HEAPTALLY, "phase", "--end", "1", "load"), "takes no name"},
};

TEST_EACH(a_wrong_call_gets_one_line_and_status_2, wrong_calls)
{
    struct job *job = assert_status(JOB_RUN(.argv = wrong_calls[_i].words), 2);
    assert_contains(job->err, wrong_calls[_i].message);
    ck_assert_int_eq(count_occurrences(job->err, "\n"), 1);
    ck_assert_str_eq(job->out, "");
}

TEST(a_long_bad_value_leaves_room_for_its_cause)
{
    assert_contains(RUN(HEAPTALLY, "run", "--peak", textf("%01000d", 0), "true")->err,
                    "000...' is not one of bounded, exact\n");
}

TEST(a_program_in_the_place_of_a_command_is_quoted_in_the_advice)
{
    assert_status(RUN("cp", "/bin/true", "my app"), 0);
    assert_contains(RUN(HEAPTALLY, "./my app")->err, "heaptally run -- './my app'\n");
}

TEST(every_command_is_listed_and_has_help_with_an_example_in_80_columns)
{
    const char *overview = assert_status(RUN(HEAPTALLY, "--help"), 0)->out;
    FOR_EACH_COMMAND (command) {
        assert_contains(overview, command->purpose);
        const char *help = assert_status(RUN(HEAPTALLY, command->name, "--help"), 0)->out;
        assert_matches(help, textf("^Examples?:\n.*heaptally %s", command->name));
        ck_assert_msg(!g_regex_match_simple(".{81}", help, 0, 0), "too wide:\n%s", help);
    }
}

TEST(the_version_is_printed)
{
    ck_assert_str_eq(RUN(HEAPTALLY, "--version")->out, "heaptally " HEAPTALLY_VERSION "\n");
}
