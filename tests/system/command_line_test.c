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
};

TEST_EACH(a_wrong_call_gets_one_line_and_status_2, wrong_calls)
{
    struct job *job = assert_status(JOB_RUN(.argv = wrong_calls[_i].words), 2);
    assert_contains(job->err, wrong_calls[_i].message);
    ck_assert_int_eq(count_occurrences(job->err, "\n"), 1);
    ck_assert_str_eq(job->out, "");
}

TEST(every_command_has_help_with_an_example_in_80_columns)
{
    const char *list =
        captured(assert_status(RUN(HEAPTALLY, "--help"), 0)->out, "Commands:\n((?:  .*\n)+)");
    g_auto(GStrv) lines = g_strsplit(list, "\n", 0);
    for (char **line = lines; **line; line++) {
        const char *name = captured(*line, "(\\w+)");
        const char *help = assert_status(RUN(HEAPTALLY, name, "--help"), 0)->out;
        assert_matches(help, textf("^Examples?:\n.*heaptally %s", name));
        ck_assert_msg(!g_regex_match_simple(".{81}", help, 0, 0), "too wide:\n%s", help);
    }
}

TEST(the_version_is_printed)
{
    ck_assert_str_eq(RUN(HEAPTALLY, "--version")->out, "heaptally " HEAPTALLY_VERSION "\n");
}
