/* A program gets the version of a function that it was linked against. */
#include "tests/support/trial.h"

#define OLD_SYMBOLS HARM("old_symbols")

TEST_STORY(only_old_spawn_gives_a_bare_script_to_the_shell, OLD_SYMBOLS)
TEST_STORY(old_quick_exit_destroys_thread_locals, OLD_SYMBOLS)

/* libc's note of the destructor stays live. */
TEST_STORY(new_quick_exit_leaves_thread_locals, OLD_SYMBOLS, .slop_bytes = 64)

/* Lines of "ADDRESS KIND NAME@VERSION", with @@ for the default version. */
static const char *symbols_of(const char *library)
{
    return quiet_output(ARGS("nm", "--dynamic", "--defined-only", library));
}

static bool has_line(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0);
}

TEST(exports_have_each_version_that_differs_in_libc)
{
    const char *ours = symbols_of(SHIM);
    const char *libc = symbols_of(captured(quiet_output(ARGS("ldd", SHIM)), "libc.so.6 => (\\S+)"));
    g_autoptr(GRegex) old = g_regex_new("^(\\w+) . (\\w+)@([\\w.]+)$", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const char *missing = "";
    int differing = 0;
    for (g_regex_match(old, libc, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        const char *address = parts[1];
        const char *name = parts[2];
        if (!has_line(ours, textf(" %s(@|$)", name)) ||
            !has_line(libc, textf("^(?!%s)\\w+ . %s@", address, name)))
            continue;
        differing++;
        if (!strstr(ours, textf(" %s@%s\n", name, parts[3])))
            missing = textf("%s %s@%s", missing, name, parts[3]);
    }
    ck_assert_int_ge(differing, 1);
    ck_assert_msg(!*missing, "the shim lacks%s", missing);
}
