#include "report/input/load.h"
#include "stats/text/paragraph.h"
#include "stats/text/summary.h"
#include "tests/support/test.h"

#include <fenv.h>

static struct scratch scratch;

static struct process *server(void)
{
    struct profile profile;
    ck_assert(profile_load((char *const *)ARGS(SOURCE("tests/fixtures/server.v1.json")), &scratch,
                           &profile, NULL));
    return profile.processes.rows;
}

static const char *summary_of(const struct process *process)
{
    static char text[16 * KIB];
    struct writer out = writer_to_text(text, sizeof text);
    summary_write(&out, process, "my profiles", &scratch);
    return text;
}

TEST(the_summary_of_a_known_profile)
{
    ck_assert_str_eq(
        summary_of(server()),
        "heaptally: server (pid 4242) exited with status 0 after 4.00 s\n"
        "\n"
        "Peak heap  8.00 MiB in 1,500 blocks, at 2.00 s (to within 4.00 KiB)\n"
        "           _________________:::::::::::::::::#==================================\n"
        "At exit    2.00 MiB in 1,000 blocks\n"
        "Calls      3,000 allocations, 2,000 frees, 1 failed\n"
        "Memory     12.0 MiB allocated, 16.0 MiB mapped by jemalloc, 11.0 MiB max RSS\n"
        "Allocator  jemalloc, not its own; for its own RSS use HEAPTALLY_ALLOCATOR=native\n"
        "Tag        cache held 2.00 MiB at the peak (25%)\n"
        "\n"
        "Phase                  At peak         At exit  Allocations  Allocated   Highest\n"
        "load                  2.00 MiB   25%  2.00 MiB        1,000   2.00 MiB  2.00 MiB\n"
        "serve                 6.00 MiB   75%       0 B        2,000   10.0 MiB  8.00 MiB\n"
        "\n"
        "Arena                  At peak         At exit  Allocations  Allocated   Threads\n"
        "worker                6.00 MiB   75%       0 B        2,000   10.0 MiB         4\n"
        "server                2.00 MiB   25%  2.00 MiB        1,000   2.00 MiB         1\n"
        "\n"
        "Next       heaptally report 'my profiles'\n");
}

/* The shim writes it on a thread of the program, which may test these flags or trap on them. */
TEST(the_summary_raises_no_floating_point_exception)
{
    const struct process *process = server();
    feclearexcept(FE_ALL_EXCEPT);
    summary_of(process);
    ck_assert_int_eq(fetestexcept(FE_ALL_EXCEPT), 0);
}

TEST(only_a_swapped_allocator_is_pointed_out)
{
    struct process *process = server();
    process->run_pid = 4000;
    assert_matches(summary_of(process),
                   "^Allocator  jemalloc, not its own; .* --allocator=native$");
    process->allocator = "jemalloc, then glibc";
    assert_matches(summary_of(process), "^Allocator  jemalloc at first; .* --allocator=native$");
    process->allocator = "libjemalloc.so.2";
    assert_lacks(summary_of(process), "Allocator");
    process->allocator = "glibc";
    assert_lacks(summary_of(process), "Allocator");
}

TEST(a_snapshot_leads_with_the_epoch_that_it_closed)
{
    struct process *process = server();
    process->state = PROCESS_RUNNING;
    process->snapshot = 1;
    process->label = "warm";
    assert_contains(summary_of(process),
                    "(pid 4242), snapshot 1 \"warm\" after 4.00 s\n\n"
                    "Change     +2.00 MiB in the 1.00 s since the start: 0 B to 2.00 MiB\n");
}

TEST(many_hostile_names_fold_into_one_screen_that_adds_up)
{
    struct process *process = server();
    struct phase_row phases[100];
    struct arena_row arenas[COUNT_OF(phases)];
    for (size_t i = 0; i < COUNT_OF(phases); i++) {
        const char *name =
            i % 2 ? "\033[2J\n\xff\xc2\x9b long and evil" : "とても長い名前のフェーズです";
        phases[i] = (struct phase_row){name, {.allocations = 10, .at_peak_bytes = 1}, .entries = 1};
        arenas[i] = (struct arena_row){name, .cost = phases[i].cost};
    }
    phases[99] =
        (struct phase_row){"heaviest", {.allocations = 10, .at_peak_bytes = 2}, .entries = 1};
    process->phases.rows = phases;
    process->arenas.rows = arenas;
    process->phases.count = process->arenas.count = COUNT_OF(phases);
    process->program = phases[1].name;
    const char *text = summary_of(process);
    assert_matches(text, "^heaviest +2 B .*\n\\(95 more\\) +95 B .* 950 ");
    assert_matches(text, "^\\(97 more\\) +97 B .* 970 ");
    assert_lacks(text, "\033");
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    ck_assert_uint_le(g_strv_length(lines) - 1, 25);
    for (char **line = lines; *line; line++)
        ck_assert_int_le(text_columns(*line), SCREEN_COLUMNS);
}

TEST(an_interpreter_far_larger_than_its_heap_is_explained)
{
    struct process *process = server();
    process->program = "python3";
    process->memory.max_rss_bytes = 108 * MIB;
    assert_contains(summary_of(process), "RSS gap    max RSS is 100 MiB above the peak heap");
    assert_contains(summary_of(process), "PYTHONMALLOC=malloc");
}

TEST(findings_earn_a_line_only_when_they_matter)
{
    struct process *process = server();
    process->residency = (struct residency){true, .rss_bytes = 6 * MIB, .live_bytes = 2 * MIB,
                                            .file_bytes = 4 * MIB};
    assert_lacks(summary_of(process), "RSS gap");
    process->residency.rss_bytes += process->residency.allocator_free_bytes = 100 * MIB;
    process->leaks = (struct leaks){true, .lost_blocks = 3, .lost_bytes = 48,
                                    .suppressed_blocks = 1, .suppressed_bytes = 16};
    process->limit = (struct limit_event){true, "", 8 * MIB, 16, 8 * MIB, SECOND_NS, NO_NODE};
    process->totals.inherited_blocks = 1;
    process->totals.inherited_bytes = KIB;
    const char *text = summary_of(process);
    assert_matches(text, "^RSS gap +106 MiB is resident .*\\s+.*100 MiB of freed memory");
    assert_contains(text,
                    "Leaks      32 B in 2 blocks lost, 0 B still reachable, 16 B suppressed\n");
    assert_contains(
        text, "Limit      8.00 MiB was met at 1.00 s, by a request for 16 B with 8.00 MiB live\n");
    assert_contains(text, "Inherited  1.00 KiB in 1 block from pid 4000");
}
