/* A sanitizer wraps much of libc, and its wrappers cannot be called while it starts. */
#include "tests/support/test.h"

static const struct {
    const char *compiler;
    const char *option;
} builds[] = {
    {"gcc", "-fsanitize=address"},   {"gcc", "-fsanitize=leak"},     {"gcc", "-fsanitize=thread"},
    {"clang", "-fsanitize=address"}, {"clang", "-fsanitize=memory"}, {"clang", "-fsanitize=thread"},
};

TEST_EACH(sanitized_program_runs_unharmed_and_is_told_that_it_is_not_measured, builds)
{
    file_put("hello.c", "#include <stdio.h>\nint main(void) { puts(\"hello\"); return 7; }\n");
    assert_status(RUN(builds[_i].compiler, builds[_i].option, "hello.c", "-o", "hello"), 0);
    struct job *job = assert_status(RUN_PRELOADED("./hello"), 7);
    ck_assert_str_eq(job->out, "hello\n");
    assert_contains(job->err, "not measured");
}
