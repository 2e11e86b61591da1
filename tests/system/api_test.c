#include "tests/support/puppet.h"
#include "tests/support/test.h"

static json_t *profile_after(const char *orders)
{
    assert_status(puppet_run(orders, NULL), 0);
    json_t *process = final_process(PROFILES);
    assert_tables_add_up(process);
    return process;
}

static const char *output_of(const char *orders)
{
    return assert_status(puppet_run(orders, NULL), 0)->out;
}

/* The rows of a table, as "a b; c d" for the keys that are named. */
static const char *listed(json_t *rows, const char *const *keys)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (const char *const *key = keys; *key; key++) {
            json_t *value = value_at(json_array_get(rows, i), *key);
            g_string_append(text, key > keys ? " " : i > 0 ? "; " : "");
            g_string_append(text, json_is_string(value) ? json_string_value(value)
                                                        : textf("%lld", json_integer_value(value)));
        }
    }
    return keep(g_string_free(text, FALSE));
}

static int64_t tag_figure(json_t *process, const char *tag, const char *key)
{
    return int_at(row_named(process, "tags", tag), key);
}

TEST(a_block_belongs_to_the_innermost_tag_whoever_frees_it)
{
    json_t *process = profile_after("hold 1; tag outer; hold 10; tag inner; hold 100; end tag; "
                                    "hold 1000; end tag; tag sweeper; drop 1; end tag");
    ck_assert_int_eq(tag_figure(process, "outer", "allocated_bytes"), 1010);
    ck_assert_int_eq(tag_figure(process, "outer", "live_bytes"), 10);
    ck_assert_int_eq(tag_figure(process, "inner", "live_bytes"), 100);
    ck_assert_int_eq(sum_of(value_at(process, "tags"), "live_bytes"), 110);
}

TEST(each_thread_has_its_own_tags)
{
    json_t *process = profile_after("@tag theirs; tag mine; @hold 500; hold 30; @end tag; @hold 7; "
                                    "hold 40; @drop 1");
    ck_assert_int_eq(tag_figure(process, "theirs", "live_bytes"), 500);
    ck_assert_int_eq(tag_figure(process, "mine", "allocated_bytes"), 70);
    ck_assert_int_eq(tag_figure(process, "mine", "live_bytes"), 30);
}

TEST(the_phase_by_tag_table_is_exact_now_and_at_the_peak)
{
    json_t *process = profile_after("phase load; tag keys; hold 100; end tag; hold 5; end phase; "
                                    "phase serve; tag keys; hold 20; tag replies; hold 3000; "
                                    "drop 2; hold 1");
    const char *cells = listed(value_at(process, "phase_tags"),
                               ARGS("phase", "name", "live_bytes", "at_peak_bytes"));
    for (const char *const *cell =
             ARGS("load keys 100 100", "load  5 5", "serve keys 0 20", "serve replies 1 3000");
         *cell; cell++)
        assert_contains(cells, *cell);
    ck_assert_int_eq(count_occurrences(cells, ";"), 3);
}

TEST(ends_without_beginnings_are_warned_of_and_change_nothing)
{
    assert_contains(output_of("end tag; end phase; end task; hold 10"), "task: not measured");
    json_t *process = final_process(PROFILES);
    ck_assert_int_eq(int_at(row_named(process, "phases", "main"), "live_bytes"), 10);
    ck_assert_uint_eq(json_array_size(value_at(process, "warnings")), 3);
}

TEST(tags_nested_too_deeply_count_under_their_parent_and_still_pair_up)
{
    GString *orders = g_string_new(NULL);
    for (int depth = 1; depth <= 70; depth++)
        g_string_append_printf(orders, "tag %d; ", depth);
    g_string_append(orders, "hold 100; ");
    for (int depth = 70; depth > 1; depth--)
        g_string_append(orders, "end tag; ");
    json_t *process = profile_after(textf("%shold 5", (char *)keep(g_string_free(orders, FALSE))));
    ck_assert_int_eq(tag_figure(process, "64", "live_bytes"), 100);
    ck_assert_int_eq(tag_figure(process, "1", "live_bytes"), 5);
    assert_contains(string_at(process, "warnings.0"), "nested too deeply");
}

TEST(a_task_returns_its_own_figures)
{
    ck_assert_str_eq(output_of("hold 90000; drop 1; hold 7; task idle; end task; "
                               "task busy; hold 100; hold 2000; drop 1; hold 30; end task; "
                               "task tidy; drop 3; hold 5; end task"),
                     "task: 0 calls, 0 bytes, peak 0, net 0\n"
                     "task: 3 calls, 2130 bytes, peak 2100, net 130\n"
                     "task: 1 calls, 5 bytes, peak 0, net -132\n");
}

TEST(other_threads_do_not_touch_a_tasks_figures)
{
    ck_assert_str_eq(
        output_of("@hold 1; churn; task quiet; @hold 50000; end task; "
                  "task busy; hold 100; hold 9000; @drop 1; snapshot; hold 1; end task; rest"),
        "task: 0 calls, 0 bytes, peak 0, net 0\n"
        "task: 3 calls, 9101 bytes, peak 9101, net 9101\n");
}

TEST(an_outer_task_includes_the_inner_ones)
{
    ck_assert_str_eq(output_of("task outer; hold 1000; drop 1; hold 10; task inner; hold 200; "
                               "drop 1; hold 3; end task; end task"),
                     "task: 2 calls, 203 bytes, peak 200, net 3\n"
                     "task: 4 calls, 1213 bytes, peak 1000, net 13\n");
}

TEST(tasks_are_totalled_by_name_across_threads)
{
    json_t *process = profile_after("@task get; @hold 300; @drop 1; @end task; task get; hold 20; "
                                    "end task; task put; hold 5000; end task");
    ck_assert_str_eq(
        listed(value_at(process, "tasks"),
               ARGS("name", "count", "allocations", "allocated_bytes", "peak_bytes", "net_bytes")),
        "put 1 1 5000 5000 5000; get 2 2 320 300 20");
    ck_assert_str_eq(
        listed(value_at(process, "costliest_tasks"), ARGS("name", "thread", "peak_bytes")),
        "put puppet 5000; get helper 300; get puppet 20");
}

TEST(the_sixteen_costliest_tasks_are_kept)
{
    struct job *puppet = puppet_start(NULL);
    for (int i = 0; i < 40; i++)
        puppet_do(puppet, textf("task job; hold %d; drop 1; end task", 1 + i * 7 % 40));
    job_finish(puppet);
    json_t *tasks = value_at(final_process(PROFILES), "costliest_tasks");
    ck_assert_uint_eq(json_array_size(tasks), 16);
    for (int i = 0; i < 16; i++)
        ck_assert_int_eq(int_at(tasks, textf("%d.peak_bytes", i)), 40 - i);
}

TEST(a_costly_task_has_its_spans_and_its_cells_at_its_peak)
{
    json_t *process = profile_after(
        "hold 999999; task compile; phase parse; tag tree; hold 1000; end tag; tag tokens; hold "
        "400; "
        "drop 1; end tag; end phase; phase emit; tag code; hold 7000; drop 1; end tag; end phase; "
        "drop 1; end task");
    json_t *task = value_at(process, "costliest_tasks.0");
    ck_assert_int_eq(int_at(task, "peak_bytes"), 8000);
    ck_assert_str_eq(
        listed(value_at(task, "spans"), ARGS("phase", "start_bytes", "peak_bytes", "end_bytes")),
        "main 0 0 0; parse 0 1400 1000; main 1000 1000 1000; emit 1000 8000 1000; main 1000 1000 "
        "0");
    ck_assert_str_eq(listed(value_at(task, "cells"), ARGS("phase", "tag", "at_peak_bytes")),
                     "parse tree 1000; emit code 7000");
}

TEST(a_phase_begun_in_a_task_is_that_threads_alone_and_ends_with_it)
{
    json_t *process = profile_after("@hold 1; phase serve; task request; phase parse; hold 100; "
                                    "@hold 20; end task; hold 3");
    ck_assert_int_eq(int_at(row_named(process, "phases", "parse"), "live_bytes"), 100);
    ck_assert_int_eq(int_at(row_named(process, "phases", "serve"), "live_bytes"), 23);
    ck_assert(!find_row(value_at(process, "spans"), "phase", "parse"));
}

TEST(the_program_can_read_its_totals)
{
    ck_assert_str_eq(output_of("stats; hold 100; hold 9000; drop 1; hold 20; stats"),
                     "stats: 0 calls, 0 frees, 0 bytes, live 0 in 0, peak 0 within 0\n"
                     "stats: 3 calls, 1 frees, 9120 bytes, live 120 in 2, peak 9100 within 0\n");
}

TEST(the_program_can_read_its_current_and_last_epoch)
{
    ck_assert_str_eq(
        output_of("hold 100; hold 50; epochs; snapshot warm; drop 1; hold 7000; drop 1; "
                  "hold 8; epochs"),
        "epoch 1 '': 0 + 150 - 0 = 150, peak 150, kept 150 in 2\n"
        "epoch 0 '': 0 + 0 - 0 = 0, peak 0, kept 0 in 0\n"
        "epoch 2 '': 150 + 7008 - 7050 = 108, peak 7100, kept 8 in 1\n"
        "epoch 1 'warm': 0 + 150 - 0 = 150, peak 150, kept 100 in 1, paused\n");
}

TEST(a_million_names_spill_into_other_in_bounded_memory)
{
    const char *const *env = ARGS("HEAPTALLY_OUTPUT=few");
    int64_t usual_rss_bytes = assert_status(puppet_run("names 2000", env), 0)->max_rss_bytes;
    struct job *puppet = assert_status(puppet_run("names 1000000", NULL), 0);
    ck_assert_int_lt(puppet->max_rss_bytes, usual_rss_bytes + 2 * MIB);
    json_t *process = final_process(PROFILES);
    assert_tables_add_up(process);
    for (const char *const *table = ARGS("phases", "tags", "tasks"); *table; table++) {
        ck_assert_uint_le(json_array_size(value_at(process, *table)), 1024);
        ck_assert_int_eq(sum_of(value_at(process, *table), "allocations"), 1000000);
        ck_assert_int_gt(int_at(row_named(process, *table, "other"), "allocations"), 998000);
        ck_assert_int_eq(int_at(row_named(process, *table, "name 1000"), "allocated_bytes"), 10);
    }
    assert_contains(puppet->err, "more than 1,024 names");
}

static const char *const compilers[] = {
    "gcc -std=c99 -fPIE -pie",
    "gcc -std=c17 -O2 -fno-PIE -no-pie",
    "g++ -x c++ -std=c++11 -O2 -fPIE -pie",
    "clang++ -x c++ -std=c++20 -fno-PIE -no-pie",
};

TEST_EACH(the_header_needs_no_library_and_does_nothing_without_the_preload, compilers)
{
    assert_status(
        RUN_SHELL(textf("%s -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror "
                        "-I'%s' -o program '%s'",
                        compilers[_i], SOURCE("interpose"), SOURCE("tests/fixtures/uses_api.c"))),
        0);
    struct job *bare = assert_status(RUN("./program"), 0);
    ck_assert_str_eq(bare->out, "0 measured, 0 bytes\n");
    ck_assert_str_eq(bare->err, "");
    ck_assert_str_eq(assert_status(RUN_PRELOADED("./program"), 0)->out, "3 measured, 1234 bytes\n");
    json_t *process = final_process(PROFILES);
    ck_assert_int_eq(tag_figure(process, "cache", "allocated_bytes"), 1234);
    ck_assert_int_eq(int_at(row_named(process, "phases", "work"), "allocated_bytes"), 1234);
}

TEST(python_reaches_the_api_through_ctypes)
{
    const char *script = "import ctypes\n"
                         "heaptally = ctypes.CDLL(None)\n"
                         "heaptally.heaptally_tag_begin('größe'.encode())\n"
                         "block = bytearray(5_000_000)\n"
                         "heaptally.heaptally_tag_end()\n"
                         "heaptally.heaptally_snapshot(b'loaded')\n";
    struct job *python = assert_status(RUN_PRELOADED("python3", "-c", script), 0);
    json_t *snapshot = await_snapshot(PROFILES, python->pid, 1);
    ck_assert_str_eq(string_at(snapshot, "label"), "loaded");
    ck_assert_int_eq(tag_figure(snapshot, "größe", "live_bytes") / 10000, 500);
}
