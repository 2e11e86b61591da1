/* Programs, options and suppressions that were written for LeakSanitizer. */
#include "tests/support/checks.h"

#define USER PROGRAM("lsan_user")

static struct job *run_story(const char *story, const char *variable)
{
    return assert_status(JOB_RUN(.argv = ARGS(HEAPTALLY, "run", "--leaks", "-o", PROFILES, "--",
                                              USER, story, PROGRAM("lsan_user_plugin.so")),
                                 .env = ARGS(variable)),
                         0);
}

static json_t *reported_leaks(void)
{
    assert_status(RUN(HEAPTALLY, "report", "-o", "report.json", PROFILES), 0);
    return value_at(json_array_get(load_processes("report.json"), 0), "leaks");
}

static const struct {
    const char *story;
    const char *variable;
    int64_t unsuppressed_bytes;
} stories[] = {
    {"ignored", "NONE", 300},
    {"disabled", "NONE", 320},
    {"regions", "NONE", 320},
    {"regions", "LSAN_OPTIONS=use_root_regions=0", 3320},
    {"checked_early", "NONE", 300},
    {"checked_early", "LSAN_OPTIONS=leak_check_at_exit=0", 300},
    {"checked_in_passing", "NONE", 5300},
    {"beside_sleeper", "NONE", 0},
    {"checked_by_threads", "NONE", 0},

    {"two_modules", "TURNED_OFF=1", 0},
    {"two_modules", "OPTIONS=verbosity=1 detect_leaks=0", 0},
    {"two_modules", "LSAN_OPTIONS=leak_check_at_exit=false", 0},
    {"two_modules", "LSAN_OPTIONS=exitcode=0,suppressions='known leaks':max_leaks=9", 300},
    {"two_modules", "OPTIONS=suppressions=\"known leaks\"", 300},
    {"two_modules", "SUPPRESSIONS=# ours\nleak:^InitModule$\n", 300},
    {"two_modules", "SUPPRESSIONS=leak:InitModule(int)$", 0},
    {"two_modules", "SUPPRESSIONS=leak:lsan_user.cpp", 0},

    {"entry_points", "SUPPRESSIONS=leak:malloc", 255 - 1 - 128},
    {"entry_points", "SUPPRESSIONS=leak:^calloc$", 255 - 2},
    {"entry_points", "SUPPRESSIONS=leak:__interceptor_realloc", 255 - 4 - 8},
    {"entry_points", "SUPPRESSIONS=leak:posix_memalign\nleak:aligned_alloc", 255 - 16 - 32},
    {"entry_points", "SUPPRESSIONS=leak:operator new[]", 255 - 64},
    {"entry_points", "SUPPRESSIONS=leak:__interceptor_strdup", 255 - 128},
    {"entry_points", "SUPPRESSIONS=leak:libstdc++", 255},
    {"rings", "SUPPRESSIONS=leak:make_known", 0},
    {"known_in_the_middle", "SUPPRESSIONS=leak:make_known", 16},
    {"unloaded", "SUPPRESSIONS=leak:^<unknown module>$", 300},
};

TEST_EACH(what_counts_as_lost_is_what_leaksanitizer_reports, stories)
{
    file_put("known leaks", "\xef\xbb\xbfleak:^InitModule(int)$\r\n");
    run_story(stories[_i].story, stories[_i].variable);
    ck_assert_int_eq(int_at(reported_leaks(), "unsuppressed_bytes"),
                     stories[_i].unsuppressed_bytes);
}

TEST(variable_overrides_the_default_options)
{
    const char *const *command = ARGS(HEAPTALLY, "check", "--leaks", USER, "two_modules");
    assert_says(JOB_RUN(.argv = command, .env = ARGS("OPTIONS=detect_leaks=0")), 0,
                "turned the check off");
    assert_status(JOB_RUN(.argv = command,
                          .env = ARGS("OPTIONS=detect_leaks=0", "LSAN_OPTIONS=detect_leaks=1")),
                  1);
}

static const struct {
    const char *variable;
    const char *warning;
} faults[] = {
    {"LSAN_OPTIONS=suppressions=absent", "absent cannot be read"},
    {"LSAN_OPTIONS=suppressions=/dev/stdin", "/dev/stdin cannot be read"},
    {"LSAN_OPTIONS=suppressions='open", "has a malformed option"},
    {"LSAN_OPTIONS=detect_leaks=perhaps", "has a malformed option"},
    {"LSAN_OPTIONS=detect_leaks", "has a malformed option"},
    {"SUPPRESSIONS=race:InitModule", "has a line that is not leak:PATTERN"},
};

TEST_EACH(fault_in_the_settings_is_said_and_hides_nothing, faults)
{
    assert_contains(prose_of(run_story("two_modules", faults[_i].variable)), faults[_i].warning);
    ck_assert_int_eq(int_at(reported_leaks(), "unsuppressed_bytes"), 5300);
}

TEST(check_in_passing_answers_and_leaves_a_snapshot)
{
    struct job *job = run_story("checked_in_passing", "SUPPRESSIONS=leak:^InitModule");
    ck_assert_str_eq(job->out, "001");
    ck_assert_int_eq(count_occurrences(job->err, "300 B in 1 block lost"), 2);
    file_put("known", "leak:InitModule\n");
    job = RUN(HEAPTALLY, "run", "--leaks", "--suppressions=known", USER, "checked_in_passing");
    ck_assert_str_eq(job->out, "000");
}

TEST(interface_does_nothing_without_the_option)
{
    ck_assert_str_eq(assert_status(RUN_PRELOADED(USER, "checked_in_passing"), 0)->out, "000");
    assert_status(RUN_PRELOADED(USER, "regions"), 0);
}

TEST(sanitized_program_keeps_its_own_interface)
{
    file_put("own.c", "#include <sanitizer/lsan_interface.h>\n#include <stdlib.h>\n"
                      "int main(void) { for (int i = 0; i < 99; i++) "
                      "__lsan_ignore_object(malloc(9)); }\n");
    assert_status(RUN("gcc", "-fsanitize=leak", "own.c", "-o", "own"), 0);
    assert_status(JOB_RUN(.argv = ARGS("./own"), .preload = true, .env = ARGS("HEAPTALLY_LEAKS=1")),
                  0);
}

TEST(bare_summary_obeys_the_programs_suppressions)
{
    struct job *job = JOB_RUN(.argv = ARGS(USER, "two_modules"), .preload = true,
                              .env = ARGS("HEAPTALLY_LEAKS=1", "SUPPRESSIONS=leak:^InitModule"));
    assert_matches(job->err, "300 B in 1 block lost.* 4.88 KiB suppressed");
    ck_assert_int_eq(int_at(final_process(PROFILES), "leaks.unsuppressed_bytes"), 5300);
}

TEST(reports_say_which_suppressions_were_used)
{
    const char *used =
        "Suppressions used\n.*\n +4.88 KiB +1 +\\^Init\\*le\n+1 of 2 suppressions set";
    file_put("known", "leak:long_gone\nleak:^Init*le\n");
    assert_matches(run_story("two_modules", "LSAN_OPTIONS=suppressions=known")->err, used);
    assert_matches(RUN(HEAPTALLY, "report", "--suppressions=known", PROFILES)->out, used);
    json_t *rows = value_at(reported_leaks(), "suppressions");
    ck_assert_int_eq(int_at(find_row(rows, "pattern", "^Init*le"), "bytes"), 5000);
    ck_assert_int_eq(int_at(find_row(rows, "pattern", "long_gone"), "blocks"), 0);
    assert_says(CHECK("--leaks", "--suppressions=known", USER, "two_modules"), 1,
                "the suppression ^Init*le set aside 4.88 KiB in 1 block");
}

TEST(forked_child_does_not_fail_for_what_its_parent_may_lose)
{
    file_put("known", "leak:InitModule\n");
    assert_status(CHECK("--leaks", "--suppressions=known", USER, "forked"), 0);
}

TEST(lost_blocks_of_no_bytes_fail_a_check)
{
    assert_says(CHECK("--leaks", USER, "empty_blocks"), 1, "10 B lost in InitModule");
    file_put("known", "leak:InitModule\n");
    assert_status(CHECK("--leaks", "--suppressions=known", USER, "empty_blocks"), 0);
}
