/* What a call costs, in instructions. Unlike time, that count holds on a busy machine. */
#include "tests/support/test.h"

/* In a shorter run the timeline is still filling, by an amount that depends on the clock. */
enum { STEPS = 300000 };

/* A step of the loop is one free and one malloc, and 31 instructions of its own. On bare jemalloc
 * it takes 104 in all, and on glibc 184. */
static const struct {
    const char *setting;
    int64_t budget;
    int steps;
} modes[] = {
    {"HEAPTALLY_STACKS=none", 212, STEPS},
    {"HEAPTALLY_STACKS=sampled", 224, STEPS},
    {"HEAPTALLY_STACKS=all", 525, STEPS / 3}, /* each is slow under valgrind */
    {"HEAPTALLY_ALLOCATOR=native", 605, STEPS},
};

/* With all stacks the clock is read every few microseconds, so more often on a slower machine.
 * Those reads are left out. Under valgrind each is a system call, which goes past an old glibc. */
enum { CLOCK_INSTRUCTIONS = __GLIBC_PREREQ(2, 32) ? 24 : 82 };

static int64_t instructions_for(int steps, const char *setting)
{
    struct job *job =
        JOB_RUN(.argv = ARGS("valgrind", "--tool=callgrind", "--trace-children=yes",
                             "--collect-systime=yes", "--callgrind-out-file=counts", "env",
                             "LD_PRELOAD=" SHIM, BUILD_FOLDER "/tests/workloads/churn", "local",
                             "1", textf("%d", steps)),
                .env = ARGS(setting, "HEAPTALLY_OUTPUT=" PROFILES));
    assert_contains(assert_status(job, 0)->err, "Peak heap");
    int64_t system_calls = atol(captured(job->err, "Collected : \\d+ (\\d+)"));
    return atol(captured(job->err, "Collected : (\\d+)")) - system_calls * CLOCK_INSTRUCTIONS;
}

TEST_EACH(malloc_and_free_stay_within_their_budget, modes)
{
    /* The difference leaves out starting and ending. */
    int steps = modes[_i].steps;
    int64_t extra =
        instructions_for(2 * steps, modes[_i].setting) - instructions_for(steps, modes[_i].setting);
    ck_assert_int_gt(extra / steps, 31);
    /* An old glibc has no flag that says whether there are threads, and must be asked. */
    ck_assert_int_le(extra / steps, modes[_i].budget * (__GLIBC_PREREQ(2, 32) ? 20 : 21) / 20);
}
