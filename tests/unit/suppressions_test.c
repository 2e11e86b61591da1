#include "report/analysis/suppressions.h"
#include "stats/blame/suppression.h"
#include "tests/support/test.h"

static const struct {
    const char *pattern;
    const char *text;
    bool matches;
} matches[] = {
    {"pool", "my_pool_new", true},
    {"Pool", "my_pool_new", false},
    {"^my", "my_pool", true},
    {"^pool", "my_pool", false},
    {"pool$", "pool_pool", true},
    {"my$", "my_pool", false},
    {"^pool$", "pool", true},
    {"^pool$", "pool_pool", false},
    {"my*new", "my_pool_new", true},
    {"new*my", "my_pool_new", false},
    {"^a*a$", "a", false},
    {"^a*a$", "aa", true},
    {"main::$_0::", "main::$_0::operator()", true},
    {"pool$new", "my_pool", false},
    {"p?ol", "pool", false},
    {"*", "pool", true},
    {"*", "", false},
};

TEST_EACH(pattern_is_a_substring_with_stars_and_anchors, matches)
{
    ck_assert(suppression_matches(matches[_i].pattern, matches[_i].text) == matches[_i].matches);
}

static const char *parsed(const char *text, size_t bytes)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    if (!suppressions_parse(text, bytes, patterns, &error))
        return textf("%s", error->message);
    g_ptr_array_add(patterns, NULL);
    return keep(g_strjoinv("|", (char **)patterns->pdata));
}

static const struct {
    const char *text;
    const char *result;
} files[] = {
    {"", ""},
    {"leak:a\nleak:operator new", "a|operator new"},
    {"\xef\xbb\xbfleak:a\r\n\r\n  # why\r\n\tleak: b \r\n", "a|b"},
    {"leak:a\rleak:b\r", "a|b"},
    {"leak:a # why\nleak:{lambda()#1}\t#why", "a|{lambda()#1}"},
    {"leak:a\r\n\r\nfun:b", "3: expected leak:PATTERN, not 'fun:b'"},
    {"\nleak: \n", "2: leak: needs a pattern"},
};

TEST_EACH(file_reads_as_people_save_it, files)
{
    ck_assert_str_eq(parsed(files[_i].text, strlen(files[_i].text)), files[_i].result);
}

TEST(utf16_is_refused)
{
    ck_assert_str_eq(parsed("l\0e\0", 4), "1: it is UTF-16, or not text; save it as UTF-8");
}

static const struct {
    const char *path;
    const char *error;
} unreadable[] = {
    {"missing", "cannot read missing: No such file or directory"},
    {".", "cannot read .: Is a directory"},
    {"/dev/zero", "/dev/zero is larger than 1.00 MiB"},
};

TEST_EACH(unreadable_file_is_refused, unreadable)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(
        suppressions_load(&(struct repeated_text){{unreadable[_i].path}, 1}, &error));
    ck_assert_str_eq(error->message, unreadable[_i].error);
}

TEST(indirect_row_with_no_such_stack_is_dropped)
{
    struct indirect_row row = {.node = 7, .lost_node = NO_NODE, .blocks = 1, .bytes = 8};
    struct process process = {.leaks = {.measured = true, .indirect = {&row, 1}}};
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(patterns, g_strdup("*"));
    AUTO_RELEASED struct scratch scratch = {0};
    suppressions_apply(patterns, &(struct profile){{&process, 1}}, &scratch);
    ck_assert_uint_eq(process.leaks.indirect.count, 0);
    ck_assert_int_eq(process.leaks.suppressed_bytes, 0);
}
