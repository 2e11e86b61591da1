#include "report/cli/manual/manual.h"
#include "tests/support/known_heap.h"
#include "tests/support/test.h"

static const char *manual(const char *format)
{
    return quiet_output(ARGS(HEAPTALLY, "manual", "--format", format));
}

TEST(the_options_page_is_up_to_date)
{
    ck_assert_msg(strcmp(file_text(SOURCE("docs/options.md")), manual("markdown")) == 0,
                  "docs/options.md is stale: run `make docs`");
}

TEST(man_shows_every_option_without_a_warning)
{
    file_put("heaptally.1", manual("man"));
    const char *page =
        quiet_output(ARGS("env", "MANWIDTH=400", "man", "--warnings", "-l", "heaptally.1"));
    FOR_EACH_COMMAND (command) {
        assert_contains(page, textf("heaptally %s %s\n", command->name, command->synopsis));
        g_autoptr(GPtrArray) options = own_options(command);
        for (guint i = 0; i < options->len; i++)
            assert_contains(page, ((const struct option_row *)options->pdata[i])->help);
    }
    assert_contains(page, "--on-limit=fail|abort|snapshot, HEAPTALLY_ON_LIMIT\n");
}

static const struct {
    const char *typed;
    const char *completed;
} completions[] = {
    {"heaptally rep", "heaptally report "},
    {"heaptally help sna", "heaptally help snapshot "},
    {"heaptally report --form", "heaptally report --format="},
    {"heaptally report --format=ht", "heaptally report --format=html "},
    {"heaptally report --format=\tma", "heaptally report --format=massif "},
    {"heaptally report -f pp", "heaptally report -f pprof "},
    {"heaptally run --stacks al", "heaptally run --stacks all "},
    {"heaptally run --lea", "heaptally run --leaks "},
    {"heaptally run -- sha512s", "heaptally run -- sha512sum "},
    {"heaptally run -- ls --lea", "heaptally run -- ls --lea"},
    {"heaptally diff compl", "heaptally diff completion.bash "},
};

/* A real bash reads the keys. After the tab they make an echo of the line. */
TEST_EACH(bash_completes_commands_options_and_choices, completions)
{
    file_put("completion.bash", manual("bash"));
    const char *keys = textf("source completion.bash\n%s\t]'\001echo '[\n", completions[_i].typed);
    struct job *bash = JOB_RUN(.argv = ARGS("setsid", "bash", "--norc", "-i"), .input = keys);
    ck_assert_str_eq(bash->out, textf("[%s]\n", completions[_i].completed));
}
