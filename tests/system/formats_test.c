/* Each format, read by the tool that it is for. */
#include "tests/support/known_heap.h"
#include "tests/support/test.h"

#include <signal.h>

#define SERVER SOURCE("tests/fixtures/server.v1.json")
#define FLAMEGRAPH "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"

static const char *known(void)
{
    return known_heap_profile("known.json", 700000);
}

static const char *edited(const char *path, const char *filter)
{
    file_put("edited.json", assert_status(RUN("jq", filter, path), 0)->out);
    return "edited.json";
}

static const char *consumed(const char *text, const char *const *consumer)
{
    struct job *job = assert_status(JOB_RUN(.argv = consumer, .input = text), 0);
    ck_assert_str_eq(job->err, "");
    return job->out;
}

#define PPROF(...) quiet_output(ARGS("go", "tool", "pprof", __VA_ARGS__, "heap.pb.gz"))

TEST(pprof_reads_five_sample_types_with_lines_and_phases)
{
    REPORT("-f", "pprof", "-o", "heap.pb.gz", known());
    const char *peak = PPROF("-top", "-unit=B");
    assert_contains(peak, "File: known_heap\n");
    assert_contains(peak, "Type: peak_space\n");
    assert_matches(peak, "^ +700000B +70.00% .*  " ODD_FUNCTION "$");
    assert_matches(peak, "^ +0 .* 1000000B +100%  main$");
    assert_matches(PPROF("-top", "-alloc_objects"), "^ +100 .*  churn$");
    assert_contains(PPROF("-top", "-unit=B", "-alloc_space"), "of 1100000B total");
    assert_contains(PPROF("-top", "-inuse_objects"), "of 1 total");
    assert_matches(PPROF("-top", "-unit=B", "-inuse_space", "-lines"),
                   "^ +300000B +100% .*  load_index .*known_heap.c:13$");
    assert_contains(PPROF("-tags", "-unit=B"), "700000.0B (70.00%): " ODD_NAME_ESCAPED "\n");
}

TEST(pprof_marks_inlined_calls)
{
    file_put("inlined.c", "#include <stdlib.h>\nvoid *volatile block;\n"
                          "static inline __attribute__((always_inline)) void take(void)\n"
                          "{ block = malloc(5000); }\nint main(void) { take(); }\n");
    assert_status(RUN("cc", "-g", "-O2", "inlined.c"), 0);
    assert_status(RUN(HEAPTALLY, "run", "--stacks=all", "-o", PROFILES, "./a.out"), 0);
    REPORT("-f", "pprof", "-o", "heap.pb.gz", PROFILES);
    assert_matches(PPROF("-traces", "-unit=B"), "5000B +take \\(inline\\)\n +main$");
}

static const char *const linkings[] = {"-pie", "-no-pie"};

TEST_EACH(pprof_finds_the_code_again_from_its_mappings, linkings)
{
    file_put("app.c", "#include <stdlib.h>\n#include <string.h>\nvoid *take(void) {\n"
                      "    return malloc(5000);\n}\nint main(void) { take(); strdup(\"\"); }\n");
    assert_status(
        RUN("cc", "-w", "-g", "-fno-builtin", linkings[_i], "-Wl,--build-id=0xfeed0123", "app.c"),
        0);
    assert_status(RUN(HEAPTALLY, "run", "--stacks=all", "-o", PROFILES, "./a.out"), 0);
    REPORT("-f", "pprof", "-o", "heap.pb.gz", PROFILES);
    const char *raw = PPROF("-raw");
    uint64_t start =
        g_ascii_strtoull(captured(raw, "^1: (\\w+)/\\w+/\\w+ /.*/a.out feed0123 "), NULL, 16);
    uint64_t limit = g_ascii_strtoull(captured(raw, "^1: \\w+/(\\w+)/"), NULL, 16);
    const char *address = captured(raw, "(0x\\w+) M=1 take ");
    ck_assert_uint_lt(g_ascii_strtoull(address, NULL, 16) - start, limit - start);
    ck_assert_uint_lt(limit - start, 4096);
    assert_contains(quiet_output(ARGS("addr2line", address)), "app.c:4");
    assert_matches(PPROF("-disasm=take", "-unit=B"), "5000B +5000B .*(call|CALL)");
}

static const char *ms_print(const char *path)
{
    REPORT("-f", "massif", "-o", "massif.out", path);
    return quiet_output(ARGS("ms_print", "massif.out"));
}

TEST(ms_print_shows_the_callers_at_the_peak_and_at_the_end)
{
    const char *text = ms_print(known());
    assert_matches(text, "^Command: +known_heap$");
    assert_matches(text, "Detailed snapshots: \\[\\d+ \\(peak\\), \\d+\\]");
    assert_contains(text, "100.00% (1,000,000B) (heap allocation functions)");
    assert_matches(text, "^->70.00% \\(700,000B\\) 0x\\w+: get;\\\\x23\"'& "
                         "\\(known_heap.c:18\\)\n\\| ->70.00% \\(700,000B\\) 0x\\w+: parse_input");
    assert_matches(text, "^->100.00% \\(300,000B\\) 0x\\w+: load_index");
}

TEST(massif_scales_estimates_that_exceed_the_heap)
{
    const char *text = ms_print(edited(known(), ".processes[0].totals.peak_bytes = 500000"));
    assert_contains(text, "->70.00% (350,000B)");
}

TEST(massif_merges_small_callers)
{
    const char *text = ms_print(known_heap_profile("small.json", 1000));
    assert_contains(text, "(1,000B) in 1+ places, all below");
}

TEST(massif_says_which_process_it_took)
{
    struct job *job = assert_status(RUN(HEAPTALLY, "report", "-f", "massif", SERVER, known()), 0);
    assert_contains(job->err, "this is the largest, server (pid 4242)");
    assert_contains(job->out, "time=2000\nmem_heap_B=8388608\n");
}

TEST(flamegraph_reads_folded_stacks_of_any_metric)
{
    const char *folded = REPORT("-f", "folded", known());
    const char *svg = consumed(folded, ARGS("perl", FLAMEGRAPH, "--countname=bytes"));
    assert_contains(svg, "<title>main (1,000,000 bytes, 100.00%)");
    assert_contains(svg, "<title>get\\x3b#&quot;'&amp; (700,000 bytes, 70.00%)");
    ck_assert_str_eq(REPORT("-f", "folded", "--sort=live", "known.json"),
                     "main;load_index 300000\n");
    const char *renamed = edited("known.json", ".processes[0].program = \"rank 7\"");
    ck_assert_str_eq(REPORT("-f", "folded", "--sort=live", SERVER, renamed),
                     "rank\\x207;main;load_index 300000\n");
}

TEST(a_format_of_stacks_is_empty_and_warns_when_there_are_none)
{
    assert_status(RUN(HEAPTALLY, "run", "--stacks=none", "-o", PROFILES, "true"), 0);
    struct job *job = RUN(HEAPTALLY, "report", "-f", "pprof", "-o", "heap.pb.gz", PROFILES);
    assert_contains(assert_status(job, 0)->err, "no call stacks");
    assert_contains(PPROF("-raw"), "peak_space");
    job = assert_status(RUN(HEAPTALLY, "report", "-f", "folded", PROFILES), 0);
    assert_contains(job->err, "no call stacks");
    ck_assert_str_eq(job->out, "");
}

TEST(the_suffix_of_the_output_chooses_the_format_unless_one_is_named)
{
    REPORT("-o", "heap.json", SERVER);
    ck_assert_str_eq(file_text("heap.json"), REPORT("-f", "json", SERVER));
    REPORT("-f", "text", "-o", "heap.json", SERVER);
    ck_assert_str_eq(file_text("heap.json"), REPORT(SERVER));
}

static const char *trace_query(const char *trace, const char *query)
{
    return consumed(trace, ARGS("jq", "-c", textf(".traceEvents | %s", query)));
}

TEST(a_trace_has_counters_and_slices_in_microseconds)
{
    const char *trace = REPORT("-f", "trace", SERVER);
    ck_assert_str_eq(trace_query(trace, "map(select(.ph == \"X\") | [.name, .ts, .dur])"),
                     "[[\"load\",0,1000000],[\"serve\",1000000,3000000],[\"warm\",0,1000000],"
                     "[\"epoch 2\",1000000,3000000],[\"request\",1900000,200000]]\n");
    ck_assert_str_eq(trace_query(trace, "map(select(.ph == \"X\").tid) | unique | length"), "3\n");
    ck_assert_str_eq(trace_query(trace, "map(select(.name == \"Heap high\") | [.ts, .args.bytes])"),
                     "[[0,2097152],[1000000,8388608],[3000000,4194304],[4000000,2097152]]\n");
    const char *names = trace_query(REPORT("-f", "trace", known()), "map(.name)");
    assert_contains(names, "\"\\\"a\\\\b\\\";#</script><b>\\n\\\\xff\"");
}

TEST(a_trace_keeps_apart_processes_that_share_a_pid)
{
    const char *trace = REPORT("-f", "trace", SERVER, edited(SERVER, ".processes[0].host = \"b\""));
    ck_assert_str_eq(trace_query(trace, "map(.pid) | unique | length"), "2\n");
}

static const char *checked_metrics(const char *metrics)
{
    consumed(metrics, ARGS("promtool", "check", "metrics"));
    return metrics;
}

TEST(promtool_accepts_the_metrics_of_a_running_process_with_odd_names)
{
    sandbox_private_shared_memory("size=64m");
    struct job *job =
        JOB_START(.argv = ARGS(PROGRAM("known_heap"), "700000", ODD_NAME, "wait"), .preload = true);
    job_await(job, "holding");
    const char *metrics =
        checked_metrics(RUN(HEAPTALLY, "report", "-f", "prometheus", textf("%d", job->pid))->out);
    const char *labels = textf("program=\"known_heap\",pid=\"%d\"", job->pid);
    assert_contains(metrics, textf("\nheaptally_live_bytes{%s} 1000000\n", labels));
    assert_contains(metrics, textf("\nheaptally_allocations_total{%s} 2\n", labels));
    assert_contains(metrics, textf("\nheaptally_tag_live_bytes{%s,tag=\"%s\"} 700000\n", labels,
                                   "\\\"a\\\\b\\\";#</script><b>\\\\x0a\\\\xff"));
    job_stop(job, SIGKILL);
}

TEST(series_are_bounded_unique_and_still_add_up)
{
    const char *metrics = checked_metrics(REPORT(
        "-f", "prometheus",
        edited(SERVER, ".processes[0].tags = [range(50) | {name: \"t\\(.)\", live_bytes: (. + 1)}] "
                       "+ [range(2) | {name: (\"é\" * 500 + \"\\(.)\"), live_bytes: 1000}]")));
    ck_assert_int_eq(count_occurrences(metrics, "heaptally_tag_live_bytes{"), 20);
    assert_matches(metrics, "tag=\"(é){100}\"} 2000$");
    assert_contains(metrics, "tag=\"other\"} 528\n");
}

static const char *const successors[] = {".duration_ns += 1", ".start_unix_ns += 1e10"};

TEST_EACH(a_later_moment_or_a_later_holder_of_the_pid_gives_the_metrics, successors)
{
    const char *later =
        edited(SERVER, textf(".processes[0] |= (%s | .totals.frees = 7)", successors[_i]));
    const char *metrics = checked_metrics(REPORT("-f", "prometheus", later, SERVER));
    ck_assert_int_eq(count_occurrences(metrics, "heaptally_frees_total{"), 1);
    assert_contains(metrics, "heaptally_frees_total{program=\"server\",pid=\"4242\"} 7\n");
}

static const struct {
    const char *format;
    bool can_show;
} shared_rows[] = {
    {"html", true},  {"pprof", true},   {"massif", true},
    {"trace", true}, {"folded", false}, {"prometheus", false},
};

static bool gives_password(const char *format, const char *option)
{
    assert_status(RUN(HEAPTALLY, "report", "-f", format, option, "-o", "shared", SERVER), 0);
    return RUN("zgrep", "-qa", "hunter2", "shared")->status == 0;
}

TEST_EACH(arguments_are_shared_only_when_asked, shared_rows)
{
    ck_assert(!gives_password(shared_rows[_i].format, "--top=10"));
    ck_assert(gives_password(shared_rows[_i].format, "--show-arguments") ==
              shared_rows[_i].can_show);
}
