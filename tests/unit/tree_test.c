#include "report/analysis/footprint.h"
#include "report/analysis/processes.h"
#include "report/formats/text/tree.h"
#include "tests/support/test.h"

static struct process holder(const char *program, int64_t pid, int64_t start_seconds, int64_t bytes)
{
    return (struct process){.pid = pid,
                            .ppid = pid > 1,
                            .program = program,
                            .host = "",
                            .rank = NO_RANK,
                            .state = PROCESS_EXITED,
                            .start_unix_ns = start_seconds * SECOND_NS,
                            .duration_ns = 2 * SECOND_NS,
                            .totals = {.allocations = 1, .peak_bytes = bytes},
                            .memory.max_rss_bytes = bytes};
}

static const char *tree_of(struct process *processes, size_t count)
{
    static char text[16 * KIB];
    struct writer out = writer_to_text(text, sizeof text);
    tree_write(&out, &(struct profile){{processes, count}}, TREE_ONE_SCREEN);
    return text;
}

TEST(only_processes_that_overlap_add_up)
{
    struct process processes[] = {holder("a", 1, 0, 10), holder("b", 2, 2, 20),
                                  holder("c", 3, 3, 30), holder("d", 4, 6, 40)};
    int64_t values[8];
    struct footprint footprint = combined_footprint(&(struct profile){{processes, 4}}, values, 8);
    ck_assert_int_eq(footprint.peak_bytes, 50);
    ck_assert_int_eq(footprint.peak_time_ns, 3 * SECOND_NS);
    ck_assert_int_eq(footprint.duration_ns, 8 * SECOND_NS);
}

TEST(what_a_fork_inherited_is_not_counted_again)
{
    struct process processes[] = {holder("a", 1, 0, 8 * MIB), holder("a", 2, 1, 9 * MIB)};
    processes[1].totals.inherited_bytes = 8 * MIB;
    const char *text = tree_of(processes, 2);
    assert_contains(
        text,
        "Peak heap  8.00 MiB in a (pid 1)\nTogether   about 9.00 MiB, at 1.00 s (an estimate)\n");
    assert_contains(text, "Inherited  up to 8.00 MiB");
}

TEST(two_thousand_processes_fit_one_screen_with_both_rankings)
{
    static struct process processes[2000];
    for (int i = 0; i < 2000; i++)
        processes[i] = holder(textf("tool%d", i % 10), i + 1, i, i + 1);
    processes[7].memory.max_rss_bytes = GIB;
    const char *text = tree_of(processes, 2000);
    assert_contains(text, "tool0 (pid 1) exited with status 0; 2,000 processes");
    assert_matches(text, "^tool9 +200 +1.95 KiB");
    assert_matches(text, "^\\(6 more\\) +1,200 ");
    assert_matches(text, "^tool9 +2000 +1.95 KiB +1 +1.95 KiB +2 ");
    assert_matches(text, "^tool7 +8 +8 B +1993 +1.00 GiB +1 ");
    ck_assert_int_le(count_occurrences(text, "\n"), 20);
}

TEST(a_process_is_known_by_the_file_that_it_works_on)
{
    struct process processes[] = {holder("sh", 1, 0, 10), holder("cc1", 2, 1, 20)};
    processes[0].command.rows = (const char *[]){"sh", "-c", "cc a/b.c"};
    processes[0].command.count = 3;
    processes[1].command.rows = (const char *[]){"cc1", "-I", "include", "a/b.c", "-o", "b.s"};
    processes[1].command.count = 6;
    assert_matches(tree_of(processes, 2), "^cc1 b.c +2 .*\nsh cc a/b.c +1 ");
}

TEST(an_exec_is_the_same_process_but_a_reused_pid_is_another)
{
    struct process processes[] = {holder("make", 1, 0, 1), holder("sh", 2, 1, 1),
                                  holder("cc", 2, 3, 1), holder("ld", 2, 9, 1)};
    processes[1].state = PROCESS_REPLACED;
    assert_contains(tree_of(processes, 4), "; 3 processes in 11.0 s");
}

TEST(cousins_have_no_root)
{
    struct process processes[] = {holder("cc1", 5, 0, 1), holder("cc1", 7, 1, 1)};
    processes[1].ppid = 6;
    assert_contains(tree_of(processes, 2), "heaptally: 2 processes in 3.00 s\n");
}

TEST(the_command_of_a_run_heads_its_orphans)
{
    struct process processes[] = {holder("sh", 5, 0, 1), holder("sleep", 7, 1, 1)};
    processes[0].ppid = processes[0].run_pid = processes[1].run_pid = 4;
    assert_contains(tree_of(processes, 2), "sh (pid 5) exited with status 0; 2 processes");
}

TEST(a_small_launcher_gives_way_to_the_program_that_it_starts)
{
    struct process images[] = {holder("env", 1, 0, 100), holder("sort", 1, 2, 10)};
    images[0].state = PROCESS_REPLACED;
    const struct profile profile = {{images, 2}};
    ck_assert_ptr_eq(sole_subject(&profile), &images[1]);
    images[0].totals.peak_bytes = GIB;
    ck_assert_ptr_null(sole_subject(&profile));
}
