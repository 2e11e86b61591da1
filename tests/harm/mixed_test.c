/* Runs the mixed program under random limits, filters, signals and forks, with new seeds or from
 * $SEED on, in $REPEAT rounds. */
#include "tests/support/seeds.h"
#include "tests/support/trial.h"

#include <inttypes.h>
#include <signal.h>

enum {
    MARGIN_BYTES = 48 * MIB /* a late limit finds jemalloc there, beside glibc */,
    USUAL_ROUNDS = 12
};

enum limit_source { NO_LIMIT, INHERITED, OWN, FROM_OUTSIDE, LIMIT_SOURCES };

static const char *outside_limit;
static int snapshot_signals;

static void disturb(struct job *job, bool preloaded)
{
    (void)preloaded;
    WAIT_UNTIL(strstr(job_stdout(job), "ready") || pid_has_ended(job->pid));
    if (outside_limit)
        quiet_output(ARGS("prlimit", textf("--pid=%d", job->pid), outside_limit));
    for (int i = 0; i < snapshot_signals; i++) {
        ck_assert_int_eq(kill(job->pid, SIGUSR1), 0);
        g_usleep(2000);
    }
}

/* A little more than the program needs with no preload, as an option of prlimit. */
static const char *tight_limit(const char *kind)
{
    const char *needs = assert_status(RUN(HARM("mixed"), "rehearsal"), 0)->out;
    int64_t bytes = g_ascii_strtoll(captured(needs, textf("^%s ([0-9]+)$", kind)), NULL, 10);
    return textf("--%s=%" PRId64, kind, bytes + MARGIN_BYTES);
}

TEST_TIMES(mixed_program_behaves_as_with_no_preload, seeded_rounds(USUAL_ROUNDS))
{
    g_autoptr(GRand) choices = g_rand_new_with_seed(seed_round(_i, "harm/mixed"));
    enum limit_source source = (enum limit_source)g_rand_int_range(choices, 0, LIMIT_SOURCES);
    const char *limit = tight_limit(g_rand_boolean(choices) ? "as" : "data");
    outside_limit = source == FROM_OUTSIDE ? limit : NULL;
    snapshot_signals = g_rand_int_range(choices, 0, 4);
    assert_unharmed(&(struct trial){
        .program = HARM("mixed"),
        .story = "performance",
        .launcher = source == INHERITED ? UNDER(limit) : NULL,
        .setting = source == OWN ? textf("OWN_LIMIT=%s", limit) : NULL,
        .meanwhile = disturb,
        .threads = 3,
        .confined = true,
        .needs_glibc = source != NO_LIMIT,
    });
}
