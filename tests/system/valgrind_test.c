/* Real programs get the same figures from heaptally as from valgrind, to the byte. They are ones
 * that neither copy their environment nor call dlopen, since those differ between the tools. */
#include "tests/support/test.h"

#include <stdlib.h>

static const struct real_program {
    const char *argv[6];
    bool may_leave_record; /* forbids itself to make files, and so a profile */
} programs[] = {
    {.argv = {"/usr/bin/sort", "--parallel=1", "--buffer-size=1M", "words"}},
    /* Version 5.8 confines itself with Landlock, where the kernel has that. */
    {.argv = {"/usr/bin/xz", "-T1", "-1", "--stdout", "words"}, .may_leave_record = true},
    {.argv = {"/usr/bin/sed", "-E", "s/([a-z]+)-([0-9]+)/\\2 \\1/", "words"}},
    {.argv = {"/usr/bin/grep", "-E", "(1|22)+7$", "words"}},
    {.argv = {"/usr/bin/jq", "-Rn", "[inputs | split(\"-\")] | group_by(.[1]) | length", "words"}},
    {.argv = {"/usr/bin/sqlite3", "-init", "/dev/null", ":memory:",
              "create table t as select value, hex(value) from generate_series(1, 3000); "
              "select count(distinct value % 97) from t"}},
    {.argv = {"/usr/bin/objdump", "--disassemble", "/usr/bin/true"}},
};

static void write_words(void)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (int i = 0; i < 1000; i++)
        g_string_append_printf(words, "word-%d\n", i * 7919 % 613);
    file_put("words", words->str);
}

/* Debian's `valgrind` is a script that adds to the environment. */
static struct job *run_valgrind(const char *const *options, const struct real_program *program)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "valgrind.bin", "--run-libc-freeres=no",
                            "--run-cxx-freeres=no", NULL);
    g_strv_builder_addv(builder, (const char **)options);
    g_strv_builder_addv(builder, (const char **)program->argv);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    return assert_status(JOB_RUN(.argv = (const char *const *)argv, .clean_env = true), 0);
}

static int64_t figure(const struct job *valgrind, const char *pattern)
{
    g_autoptr(GString) digits = g_string_new(captured(valgrind->err, pattern));
    g_string_replace(digits, ",", "", 0);
    return atoll(digits->str);
}

static void assert_same_figures(json_t *totals, const struct job *memcheck, const struct job *dhat)
{
    ck_assert_int_eq(int_at(totals, "allocations"), figure(memcheck, "(\\S+) allocs"));
    ck_assert_int_eq(int_at(totals, "frees"), figure(memcheck, "(\\S+) frees"));
    ck_assert_int_eq(int_at(totals, "allocated_bytes"), figure(memcheck, "(\\S+) bytes allocated"));
    ck_assert_int_eq(int_at(totals, "live_bytes"), figure(memcheck, "at exit: (\\S+)"));
    ck_assert_int_eq(int_at(totals, "live_blocks"), figure(memcheck, "at exit: .* in (\\S+)"));
    ck_assert_int_eq(int_at(totals, "peak_bytes"), figure(dhat, "At t-gmax: +(\\S+)"));
    ck_assert_int_eq(int_at(totals, "peak_error_bytes"), 0);
}

/* The loader's table for each thread is longer by an entry for the shim's own storage. */
TEST(threads_allocate_what_they_do_under_valgrind)
{
    const struct real_program threads = {.argv = {PROGRAM("contradictions"), "threads_keep"}};
    struct job *memcheck = run_valgrind(ARGS("--undef-value-errors=no"), &threads);
    for (const char *const *option = ARGS("--allocator=jemalloc", "--allocator=native", "--leaks");
         *option; option++) {
        assert_status(
            RUN(HEAPTALLY, "run", *option, "-o", *option + 2, threads.argv[0], threads.argv[1]), 0);
        json_t *totals = value_at(final_process(*option + 2), "totals");
        ck_assert_int_eq(int_at(totals, "allocated_bytes"),
                         figure(memcheck, "(\\S+) bytes allocated"));
        ck_assert_int_eq(int_at(totals, "live_bytes"), figure(memcheck, "at exit: (\\S+)"));
    }
}

TEST_EACH(figures_equal_valgrinds_under_both_allocators, programs)
{
    const struct real_program *program = &programs[_i];
    write_words();
    struct job *memcheck = run_valgrind(ARGS("--undef-value-errors=no"), program);
    struct job *dhat = run_valgrind(ARGS("--tool=dhat"), program);

    for (const char *const *allocator = ARGS("jemalloc", "native"); *allocator; allocator++) {
        struct job *job = JOB_RUN(.argv = program->argv, .clean_env = true, .preload = true,
                                  .env = ARGS(textf("HEAPTALLY_ALLOCATOR=%s", *allocator)));
        assert_status(job, 0);
        ck_assert_uint_eq(job->out_bytes, memcheck->out_bytes);
        ck_assert_mem_eq(job->out, memcheck->out, job->out_bytes);
        bool saved = files_count(textf(PROFILES "/*.%d.json", job->pid)) > 0;
        json_t *process = program->may_leave_record && !saved
                              ? recovered_process(job->pid)
                              : process_with_pid(final_processes(PROFILES), job->pid);
        assert_same_figures(value_at(process, "totals"), memcheck, dhat);
        assert_tables_add_up(process);
    }
}
