/* Costs that must not grow with the program, in instructions. */
#include "tests/harm/kept.h"
#include "tests/support/trial.h"

#include <inttypes.h>

/* The least, if it was counted several times. */
static int64_t instructions_under(const char *label)
{
    int64_t least = INT64_MAX;
    for (char **path = files_matching("counts.*"); *path; path++) {
        const char *dump = file_text(*path);
        if (strstr(dump, textf("Client Request: %s\n", label)))
            least = MIN(least, g_ascii_strtoll(captured(dump, "^totals: ([0-9]+)"), NULL, 10));
    }
    ck_assert_msg(least < INT64_MAX, "callgrind has no count for %s", label);
    return least;
}

/* The story does the same with few of something and with many. Returns its process. */
static json_t *assert_growth_within(int64_t factor, const char *story, const char *mode)
{
    struct job *job = JOB_RUN(.argv = ARGS("valgrind", "--tool=callgrind", "--instr-atstart=no",
                                           "--callgrind-out-file=counts.%p", HARM("costs"), story),
                              .preload = true, .env = ARGS(mode));
    assert_status(job, 0);
    int64_t few = instructions_under("few");
    int64_t many = instructions_under("many");
    ck_assert_msg(few > 0 && many <= factor * few,
                  "%s: %" PRId64 " instructions with many, and %" PRId64 " with few", mode, many,
                  few);
    json_t *process = process_with_pid(final_processes(PROFILES), job->pid);
    ck_assert_int_eq(int_at(process, "totals.live_bytes"), KEPT_BYTES);
    return process;
}

TEST_EACH(child_of_a_large_heap_starts_as_fast_as_any, trial_modes)
{
    assert_growth_within(2, "forks", trial_modes[_i]);
}

TEST_EACH(tag_among_a_thousand_costs_little_more_than_among_eight, trial_modes)
{
    json_t *process = assert_growth_within(4, "tags", trial_modes[_i]);
    ck_assert_uint_eq(json_array_size(json_object_get(process, "warnings")), 0);
    for (int i = 8; i < 1000; i++)
        ck_assert_int_eq(int_at(row_named(process, "tags", textf("page %03d", i)), "allocations"),
                         8);
}
