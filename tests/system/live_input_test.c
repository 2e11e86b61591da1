/* What top, snapshot and phase do with a wrong pid or a damaged record. */
#include "report/input/find.h"
#include "report/input/watch.h"
#include "report/top/tabs.h"
#include "stats/text/profile_json.h"
#include "stats/text/summary.h"
#include "tests/support/puppet.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_refused(struct job *job, int status, const char *cause)
{
    assert_contains(assert_status(job, status)->err, cause);
    ck_assert_int_eq(count_occurrences(job->err, "\n"), 1);
    ck_assert_str_eq(job->out, "");
}

static void assert_all_refuse(const char *pid, int status, const char *cause)
{
    assert_refused(RUN(HEAPTALLY, "top", pid), status, cause);
    assert_refused(RUN(HEAPTALLY, "snapshot", pid), status, cause);
    assert_refused(RUN(HEAPTALLY, "phase", pid, "load"), status, cause);
}

static int open_record(const struct job *job)
{
    return open(file_matching(textf("/dev/shm/heaptally-*/%d.*", job->pid)), O_RDWR | O_CLOEXEC);
}

TEST(a_pid_that_is_malformed_gone_or_not_profiled_is_named_as_such)
{
    assert_all_refuse("redis", 2, "'redis' is not a pid");
    assert_all_refuse("99999999999", 2, "is not a pid");
    assert_all_refuse(pid_text(puppet_run("hold 1", NULL)), 1, "there is no process");
    assert_all_refuse(textf("%d", getpid()), 1, "was not started under heaptally");
}

TEST(a_killed_process_cannot_be_steered_and_its_record_stays)
{
    struct job *puppet = puppet_start(NULL);
    puppet_do(puppet, "hold 100");
    job_stop(puppet, SIGKILL);
    assert_refused(RUN(HEAPTALLY, "snapshot", pid_text(puppet)), 1, "has ended; 'heaptally report");
    assert_refused(RUN(HEAPTALLY, "phase", pid_text(puppet), "late"), 1, "has ended");
    assert_contains(assert_status(RUN(HEAPTALLY, "top", pid_text(puppet)), 0)->err, "was killed");
    ck_assert_int_eq(int_at(recovered_process(puppet->pid), "totals.live_bytes"), 100);
}

/* Root may watch anyone, so as root the command runs as nobody. Pid 1 is root's. */
TEST(another_users_process_is_named_as_such)
{
    assert_status(RUN_SHELL("cp '" HEAPTALLY "' . && chmod 755 . heaptally"), 0);
    const char *user = geteuid() == 0 ? "setpriv --reuid=65534 --regid=65534 --clear-groups" : "";
    const char *pid = geteuid() == 0 ? pid_text(puppet_start(NULL)) : "1";
    for (const char *const *command = ARGS("top", "snapshot", "phase --end"); *command; command++)
        assert_refused(RUN_SHELL(textf("%s ./heaptally %s %s", user, *command, pid)), 1,
                       "belongs to another user");
}

TEST(a_record_of_another_version_or_cut_short_is_refused)
{
    struct job *puppet = puppet_start(NULL);
    int record = open_record(puppet);
    ck_assert_int_eq(ftruncate(record, 100), 0);
    assert_all_refuse(pid_text(puppet), 1, "is damaged");
    ck_assert_int_eq(pwrite(record, &(uint32_t){999}, 4, sizeof(uint64_t)), 4);
    assert_all_refuse(pid_text(puppet), 1, "another version of heaptally");
    assert_contains(assert_status(RUN(HEAPTALLY, "top"), 0)->err, "another version of heaptally");
    ck_assert_int_eq(ftruncate(record, 0), 0);
    assert_all_refuse(pid_text(puppet), 1, "is not a heaptally record");
}

/* Every table has rows, and requests are waiting. */
static struct job *stopped_puppet_with_a_history(void)
{
    struct job *puppet = puppet_start(ARGS("HEAPTALLY_STACKS=all", "HEAPTALLY_QUIET=1"));
    puppet_do(puppet, "@hold 70; hoard 9000; names 3; snapshot one; phase load; tag keys; "
                      "task get; phase parse; limit 500; hold 100; hold 600; end task; @drop 1; "
                      "churn; rest; hold 5");
    kill(puppet->pid, SIGSTOP);
    waitpid(puppet->pid, NULL, WUNTRACED);
    assert_status(RUN(HEAPTALLY, "phase", pid_text(puppet), "outside"), 0);
    assert_status(RUN(HEAPTALLY, "snapshot", pid_text(puppet)), 0);
    return puppet;
}

/* The offsets of the words that are in use, and of their neighbours. */
static GArray *words_in_use(int record)
{
    GArray *offsets = g_array_new(FALSE, FALSE, sizeof(off_t));
    for (off_t start = 0; (start = lseek(record, start, SEEK_DATA)) >= 0;) {
        for (off_t end = lseek(record, start, SEEK_HOLE); start < end; start += 8) {
            uint64_t words[2] = {0};
            if (pread(record, words, sizeof words, start) > 0 && (words[0] || words[1]))
                g_array_append_val(offsets, start);
        }
    }
    return offsets;
}

/* Check logs every assertion that passes, which is slow by the ten thousand. */
static void must_be_word(ssize_t bytes)
{
    if (bytes != sizeof(uint64_t))
        ck_abort_msg("the record cannot be read or written");
}

struct scribble {
    off_t offset;
    uint64_t original;
};

static struct scribble scribble_on(int record, const GArray *offsets, GRand *random)
{
    struct scribble scribble = {
        .offset = g_array_index(offsets, off_t, g_rand_int(random) % offsets->len)};
    must_be_word(pread(record, &scribble.original, 8, scribble.offset));
    uint64_t noise = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    const uint64_t choices[] = {0,
                                UINT64_MAX,
                                INT64_MAX,
                                (uint64_t)INT64_MIN,
                                noise,
                                noise >> noise % 64,
                                scribble.original + 1,
                                scribble.original ^ UINT64_C(1) << noise % 64};
    uint64_t word = choices[g_rand_int(random) % COUNT_OF(choices)];
    must_be_word(pwrite(record, &word, 8, scribble.offset));
    return scribble;
}

static bool read_and_show(const struct found_record *record)
{
    struct watch watch = {.record = *record};
    if (!watch_read(&watch, RECORD_WHOLE, NULL))
        return false;
    static char text[MIB];
    struct writer out = writer_to_text(text, sizeof text);
    summary_write(&out, &watch.process, NULL, &watch.scratch);
    profile_write_json(&out, &(struct profile){{&watch.process, 1}}, &watch.scratch);
    for (const struct tab *tab = tabs; tab < tabs + TAB_COUNT; tab++) {
        struct grid grid;
        grid_create(&grid, tab->name_title, tab->columns);
        grid_begin(&grid, watch.process.duration_ns);
        tab->fill(&grid, &watch.process);
        grid_end(&grid);
        grid_destroy(&grid);
    }
    scratch_release(&watch.scratch);
    return true;
}

static void assert_answers_or_refuses(const struct job *job)
{
    ck_assert_msg(job->status == 0 || (job->status == 1 && count_occurrences(job->err, "\n") == 1),
                  "%s ended with %d: %s", job->name, job->status, job->err);
}

TEST(scribbles_on_a_record_never_crash_or_hang_a_reader)
{
    enum { ROUNDS = 2000, ROUNDS_PER_COMMAND = 100, SCRIBBLES = 6 };
    struct job *puppet = stopped_puppet_with_a_history();
    struct found_record record;
    ck_assert(record_find(puppet->pid, &record, NULL));
    int file = open_record(puppet);
    g_autoptr(GArray) offsets = words_in_use(file);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int readable = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct scribble scribbles[SCRIBBLES];
        for (int i = 0; i < SCRIBBLES; i++)
            scribbles[i] = scribble_on(file, offsets, random);
        readable += read_and_show(&record);
        if (round % ROUNDS_PER_COMMAND == 0) {
            assert_answers_or_refuses(RUN(HEAPTALLY, "top", "-n", "1", pid_text(puppet)));
            assert_answers_or_refuses(
                RUN(HEAPTALLY, "snapshot", "-o", "now.json", pid_text(puppet)));
        }
        for (int i = SCRIBBLES; i-- > 0;)
            must_be_word(pwrite(file, &scribbles[i].original, 8, scribbles[i].offset));
    }
    ck_assert_int_gt(readable, ROUNDS / 20);
    ck_assert_int_lt(readable, ROUNDS);
}
