/* These have more to show on a later glibc: scripts/test-on debian-13 new_glibc. */
#include "tests/support/test.h"

static const char *const stories[] = {"odd_alignments", "by_pidfd", "fork_beside_popen"};

TEST_EACH(program_does_as_it_does_on_this_glibc_alone, stories)
{
    const char *const *command = ARGS(PROGRAM("new_glibc"), stories[_i], "/bin/true");
    ck_assert_str_eq(assert_status(JOB_RUN(.argv = command, .preload = true), 0)->out,
                     assert_status(JOB_RUN(.argv = command), 0)->out);
}

TEST(run_names_what_pidfd_spawn_started_and_was_not_measured)
{
    struct job *job = assert_status(
        RUN(HEAPTALLY, "run", PROGRAM("new_glibc"), "by_pidfd", PROGRAM("bare_static")), 0);
    ck_assert_int_eq(strstr(job->err, "bare_static was not measured") != NULL,
                     strstr(job->out, "started") != NULL);
}
