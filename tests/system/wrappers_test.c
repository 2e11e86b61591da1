/* Who gets the blame in programs as compilers build them. */
#include "tests/support/checks.h"
#include "tests/support/known_heap.h"

#define WRAPPERS PROGRAM("wrappers")
#define OWN_FUNCTIONS                                                                             \
    "own_by_helper own_by_library own_fields own_for_one_caller own_keeping own_object own_size " \
    "own_without_result"

static void shell(const char *script)
{
    assert_status(RUN_SHELL(script), 0);
}

/* The functions of a ranking, in its order, between spaces. */
static char *functions_in(const char *text)
{
    g_autoptr(GRegex) line = g_regex_new("^ +~?[\\d.]+ \\w*B [^\\n]*%  (?!in )([a-z]\\S*)",
                                         G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    char *functions = textf("%s", "");
    for (g_regex_match(line, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        functions = textf("%s%s ", functions, (char *)keep(g_match_info_fetch(match, 1)));
    return functions;
}

static char *ranking_of(const char *folder, const char *option)
{
    return functions_in(strstr(REPORT("--top=0", option, folder), "\nFunctions by"));
}

static char *holders_of(const char *program, const char *stacks)
{
    assert_status(RUN(HEAPTALLY, "run", "-q", stacks, "-o", "profile", "--", program), 0);
    return ranking_of("profile", "--sort=peak");
}

static char *sorted(const char *words)
{
    return g_strchomp(
        assert_status(RUN_SHELL(textf("printf '%%s\\n' %s | sort | xargs", words)), 0)->out);
}

static const char *const compilers[] = {"gcc -O0", "gcc -O2",
                                        "gcc -Os -no-pie -fno-plt -fstack-protector-all",
                                        "clang -O0", "clang -O2"};

TEST_EACH(wrappers_are_told_from_holders_by_what_they_do, compilers)
{
    shell(textf("%s -g -o app '%s'", compilers[_i], SOURCE("tests/programs/wrappers.c")));
    ck_assert_str_eq(sorted(holders_of("./app", "--stacks=sampled")),
                     OWN_FUNCTIONS " user_a user_b user_c");
}

TEST(bare_preload_looks_through_them_with_no_debug_information)
{
    assert_status(RUN("strip", "--strip-debug", "-o", "app", WRAPPERS), 0);
    char *holders = functions_in(strstr(assert_status(RUN_PRELOADED("./app"), 0)->err, "Top hold"));
    ck_assert_str_eq(holders, "user_a user_b own_fields ");
}

TEST(stripped_program_has_the_same_calls_blamed)
{
    assert_status(RUN("strip", "-o", "app", WRAPPERS), 0);
    const char *offset = captured(holders_of("./app", "--stacks=all"), "\\Aapp\\+(\\S+)");
    assert_matches(RUN("addr2line", "-f", "-e", WRAPPERS, offset)->out, "\\Auser_a\n");
}

TEST(user_overrules_in_both_directions)
{
    holders_of(WRAPPERS, "--stacks=sampled");
    assert_contains(ranking_of("profile", "--holder=via_layers"), " via_layers ");
    ck_assert_str_eq(ranking_of("profile", "--wrapper=own_*"), "user_a user_b user_c main ");
}

/* With two users the wrappers are holders, and with three they are not. */
TEST(diff_names_the_same_holders_on_both_sides)
{
    assert_status(RUN(HEAPTALLY, "run", "-q", "-o", "two", "--", WRAPPERS, "2"), 0);
    assert_status(RUN(HEAPTALLY, "run", "-q", "-o", "three", "--", WRAPPERS, "3"), 0);
    assert_contains(ranking_of("two", "--sort=peak"), "via_header");
    const char *diff = assert_status(RUN(HEAPTALLY, "diff", "--top=0", "two", "three"), 0)->out;
    assert_contains(diff, "user_c");
    assert_lacks(diff, "via_");
    assert_lacks(diff, "user_a");
}

TEST(check_names_the_holders_that_its_baseline_has)
{
    RECORD("--", WRAPPERS, "2");
    const char *verdict = prose_of(assert_status(COMPARE("--", WRAPPERS, "3"), 1));
    assert_contains(verdict, "allocated in user_c");
    assert_lacks(verdict, "user_a");
}

TEST(library_of_headers_is_looked_through)
{
    shell("g++ -O1 -g -I/usr/include/eigen3 -o app '" SOURCE("tests/fixtures/uses_eigen.cpp") "'");
    assert_matches(holders_of("./app", "--stacks=sampled"), "\\Aread_image count_colours ");
}

static const char *const rust_flags[] = {"-O -g", "-O -C strip=debuginfo"};

TEST_EACH(standard_library_of_rust_is_looked_through, rust_flags)
{
    shell(textf("rustc %s -o app '%s'", rust_flags[_i], SOURCE("tests/fixtures/collections.rs")));
    assert_matches(holders_of("./app", "--stacks=all"),
                   "\\Acollections::clone_lines\\S* collections::hash_numbers "
                   "collections::queue_numbers collections::sort_numbers ");
}
