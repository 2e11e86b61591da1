/* Files as people name, edit and damage them. */
#include "tests/support/checks.h"

#define SERVER SOURCE("tests/fixtures/server.v1.json")

static const struct {
    const char *command;
    const char *file;
    const char *start; /* NULL if it is refused */
} outputs[] = {
    {"diff", "change.html", "<!DOCTYPE html>"},
    {"diff", "CHANGE.HTM", "<!DOCTYPE html>"},
    {"diff", "change.json", "{"},
    {"diff", "change.txt", "Old "},
    {"diff", "change.pprof", NULL},
    {"report", "heap.pb.gz", "\x1f\x8b"},
    {"report", "heap.prom", "# HELP"},
    {"report", "heap.json.gz", NULL},
    {"report", "heap.svg", NULL},
    {"snapshot", "heap.html", NULL},
};

TEST_EACH(a_file_holds_what_its_name_says_or_is_not_written, outputs)
{
    const char *command = outputs[_i].command;
    const char *file = outputs[_i].file;
    struct job *job =
        RUN(HEAPTALLY, command, "-o", file, SERVER, g_str_equal(command, "diff") ? SERVER : NULL);
    if (outputs[_i].start) {
        assert_status(job, 0);
        ck_assert(g_str_has_prefix(file_text(file), outputs[_i].start));
    } else {
        assert_says(job, 2, textf("%s is a name for ", file));
        ck_assert(!file_exists(file));
    }
}

static const char *const damages[] = {"truncate -s 500", "truncate -s 0", "cp /bin/true",
                                      "ln -sf nowhere"};

TEST_EACH(a_damaged_profile_hides_no_other, damages)
{
    for (const char *const *bytes = ARGS("1000", "20000", "300000"); *bytes; bytes++)
        quiet_output(ARGS(HEAPTALLY, "run", "-q", "-o", PROFILES, ACTS, "keep", *bytes));
    json_t *processes = final_processes(PROFILES);
    const char *bad = textf(PROFILES "/acts_out.%ld.json", int_at(processes, "1.pid"));
    assert_status(RUN_SHELL(textf("cp -r " PROFILES " whole && %s %s", damages[_i], bad)), 0);

    struct job *report = RUN(HEAPTALLY, "report", "--format=json", PROFILES);
    assert_says(report, 1, bad);
    processes = value_at(parse_json(report->out), "processes");
    ck_assert_int_eq(sum_of(processes, "totals.live_bytes"), 301000);
    assert_contains(string_at(processes, "0.warnings.0"), "1 profile beside this one could not");

    struct job *diff = RUN(HEAPTALLY, "diff", "whole", PROFILES);
    assert_says(diff, 1, bad);
    assert_contains(diff->out, "Warning (new): 1 profile beside");
    ck_assert_str_eq(assert_status(RUN(HEAPTALLY, "report", bad), 1)->out, "");
    ck_assert_str_eq(assert_status(RUN(HEAPTALLY, "report", "whole", "mistyped"), 1)->out, "");
}

TEST(any_line_of_a_baseline_may_end_in_a_comment)
{
    RECORD(ACTS, "phase", "#1;\"a\"]", "keep", "100000");
    assert_status(RUN("sed", "-i", "s/$/ # agreed; \"x\" = [2]/", BASELINE), 0);
    assert_status(COMPARE(ACTS, "phase", "#1;\"a\"]", "keep", "100000"), 0);
    assert_says(COMPARE(ACTS, "phase", "#1;\"a\"]", "keep", "200000"), 1, "+97.7 KiB");
}

TEST(comments_outlast_the_next_recording)
{
    RECORD(ACTS, "keep", "100000", "phase", "gone");
    assert_status(RUN("sed", "-i", "-e", "0,/^live_bytes.*/s//; the cache\\n& # agreed/", "-e",
                      "s/^.phase \"gone\"]/& # until May/", BASELINE),
                  0);
    RECORD(ACTS, "keep", "200000");
    const char *text = file_text(BASELINE);
    assert_contains(text, "\n; the cache\nlive_bytes = 200000  # agreed\n");
    ck_assert(g_str_has_suffix(text, "\n# until May\n"));
    ck_assert_int_eq(count_occurrences(text, "#"), 3);
    assert_status(COMPARE(ACTS, "keep", "200000"), 0);
}
