/* Runs a suite's tests, or with arguments those whose names contain one of them. An argument
 * -WORD leaves out those that contain WORD. */
#include "tests/support/test.h"

#include <errno.h>
#include <stdlib.h>

/* Longer than any one wait, so that a hang is reported by the helper that knows what hung. */
enum { TEST_TIMEOUT_SECONDS = 5 * WAIT_SECONDS };

struct registered_test {
    const TTest *test;
    int times;
};

static GArray *tests;

void test_register(const TTest *test, int times)
{
    if (!tests)
        tests = g_array_new(false, false, sizeof(struct registered_test));
    struct registered_test registered = {test, times};
    g_array_append_val(tests, registered);
}

static bool is_chosen(const char *name, char **words)
{
    bool is_asked = false;
    bool is_named = false;
    for (char **word = words; *word; word++) {
        if (**word == '-' && strstr(name, *word + 1))
            return false;
        is_asked |= **word != '-';
        is_named |= strstr(name, *word) != NULL;
    }
    return is_named || !is_asked;
}

/* A case for each round, since only a case's fixtures run after a test has crashed. */
static void add_rounds(Suite *suite, const struct registered_test *registered)
{
    for (int round = 0; round < registered->times; round++) {
        TCase *test_case = tcase_create(textf("%s[%d]", registered->test->name, round));
        tcase_set_timeout(test_case, TEST_TIMEOUT_SECONDS);
        tcase_add_unchecked_fixture(test_case, sandbox_enter, sandbox_leave);
        tcase_add_checked_fixture(test_case, identities_begin, identities_end);
        tcase_add_loop_test(test_case, registered->test, round, round + 1);
        suite_add_tcase(suite, test_case);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    Suite *suite = suite_create(program_invocation_short_name);
    for (guint i = 0; i < tests->len; i++) {
        const struct registered_test *registered = &g_array_index(tests, struct registered_test, i);
        if (is_chosen(registered->test->name, argv + 1))
            add_rounds(suite, registered);
    }

    sandbox_prepare();
    check_set_max_msg_size(16 * KIB);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
