/* scripts/check-includes, on small trees whose faults are known. */
#include "tests/support/test.h"

/* A sound tree, with one more include in `path`. */
static struct job *check_with(const char *path, const char *included)
{
    file_put("report/cli/main.c", "#include \"report/input/load.h\"\n");
    file_put("interpose/heap/malloc.c", "#include \"stats/text/table.h\"\n");
    file_put("stats/text/table.c", "#include \"stats/text/writer.h\"\n");
    file_put(path, textf("#include <stdio.h>\n#include \"%s\"\n", included));
    return RUN(SOURCE("scripts/check-includes"), ".");
}

TEST(includes_that_point_down_pass)
{
    struct job *job = check_with("report/input/load.c", "stats/text/table.h");
    ck_assert_str_eq(assert_status(job, 0)->err, "");
}

TEST(an_include_that_points_up_fails)
{
    struct job *job = check_with("report/input/load.c", "report/cli/help.h");
    ck_assert_str_eq(assert_status(job, 1)->err,
                     "report/input/load.c:2: the include of report/cli/help.h points up\n");
}

TEST(two_files_that_include_each_others_headers_fail)
{
    struct job *job = check_with("stats/text/writer.c", "stats/text/table.h");
    assert_contains(assert_status(job, 1)->err, "stats/text/writer\n");
    assert_contains(job->err, "stats/text/table\n");
}

TEST(the_command_must_not_include_the_shim)
{
    struct job *job = check_with("report/input/load.c", "interpose/heap/heap.h");
    ck_assert_str_eq(assert_status(job, 1)->err,
                     "report/input/load.c:2: report must not include interpose/heap/heap.h\n");
}
