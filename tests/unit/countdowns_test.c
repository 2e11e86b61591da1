/* Stories of long runs: of counts past 32 bits, and of the countdowns that restart on the way. */
#include "stats/count/pauses.h"
#include "stats/count/tasks.h"
#include "tests/unit/made_up_heap.h"

enum { BLOCKS_IN_5_GIB = 5 * GIB / SMALL_MAX_BYTES };

TEST(small_blocks_are_counted_past_32_bits)
{
    struct record *record = new_record();
    struct arena *main = keep(new_thread(record, "main"));
    main->allowance_bytes = 8 * GIB; /* so that no call is counted the long way */
    arena_set_thresholds(main);
    struct block block = {0};
    for (int i = 0; i < BLOCKS_IN_5_GIB; i++)
        block = allocate(main, SMALL_MAX_BYTES);
    for (int i = 1; i < BLOCKS_IN_5_GIB; i++)
        release(main, block);
    const struct totals *totals = &profile_of(record)->totals;
    ck_assert_int_eq(totals->allocations, BLOCKS_IN_5_GIB);
    ck_assert_int_eq(totals->allocated_bytes, 5 * GIB);
    ck_assert_int_eq(totals->peak_bytes, 5 * GIB);
    ck_assert_int_eq(totals->live_blocks, 1);
    ck_assert_int_eq(totals->live_bytes, SMALL_MAX_BYTES);
}

TEST(tag_on_which_no_tick_falls_is_counted_past_32_bits)
{
    enum { SIZE = 1024, BLOCKS = 5 * GIB / SIZE };
    struct record *record = new_record();
    struct arena *main = keep(new_thread(record, "main"));
    for (int i = 0; i < BLOCKS; i++) {
        while (arena_tick_is_due(main, PAUSE_ALLOCATE) || arena_tick_is_due(main, PAUSE_FREE))
            release(main, allocate(main, 1));
        scope_begin_tag(fresh(main), "unlucky");
        release(main, allocate(main, SIZE));
        scope_end_tag(fresh(main));
    }
    const struct cost *cost = &NAMED(profile_of(record)->tags, "unlucky")->cost;
    ck_assert_int_eq(cost->allocations, BLOCKS);
    ck_assert_int_eq(cost->allocated_bytes, 5 * GIB);
    ck_assert_int_eq(cost->live_bytes, 0);
}

TEST(one_call_in_a_thousand_is_a_tick_however_it_is_counted)
{
    enum { TICKS = 1000 };
    struct arena *main = keep(new_thread(new_record(), "main"));
    int ticks[2] = {0};
    for (int i = 0; i < TICKS * CALLS_PER_TICK; i++) {
        scope_begin_tag(fresh(main), i % 2 ? "odd" : "even");
        ticks[PAUSE_ALLOCATE] += arena_tick_is_due(main, PAUSE_ALLOCATE);
        struct block block = allocate(main, i % 3 ? 10 : 10000);
        if (i % 5)
            scope_end_tag(fresh(main));
        ticks[PAUSE_FREE] += arena_tick_is_due(main, PAUSE_FREE);
        release(main, block);
        if (i % 5 == 0)
            scope_end_tag(fresh(main));
    }
    /* The standard deviation is 18. */
    ck_assert_int_lt(abs(ticks[PAUSE_ALLOCATE] - TICKS), 90);
    ck_assert_int_lt(abs(ticks[PAUSE_FREE] - TICKS), 90);
}

TEST(ticks_move_no_peak_task_or_sample)
{
    enum { CHURN_BYTES = 1000, BLOCKS = 20 * CALLS_PER_TICK };
    struct record *record = new_record();
    struct arena *main = keep(new_thread(record, "main"));
    scope_begin_tag(fresh(main), "rows");
    allocate(main, 30);
    task_begin(fresh(main), "request");
    allocate(main, 7);
    arena_sample_after(main, 3 * GIB);
    for (int i = 0; i < BLOCKS; i++)
        release(main, allocate(main, CHURN_BYTES));
    release(main, allocate(main, CHURN_BYTES + 1));

    int64_t bytes = (BLOCKS + 1) * CHURN_BYTES + 1;
    ck_assert_int_eq(arena_bytes_to_sample(main), 3 * GIB - bytes);
    struct task_figures task;
    ck_assert(task_end(fresh(main), &task));
    ck_assert_int_eq(task.allocated_bytes, 7 + bytes);
    ck_assert_int_eq(task.peak_bytes, 7 + CHURN_BYTES + 1);
    ck_assert_int_eq(task.net_bytes, 7);
    const struct process *process = profile_of(record);
    ck_assert_int_eq(process->totals.peak_bytes, 37 + CHURN_BYTES + 1);
    ck_assert_int_eq(NAMED(process->tags, "rows")->cost.at_peak_bytes, 37 + CHURN_BYTES + 1);
    ck_assert_int_eq(NAMED(process->tags, "rows")->cost.live_bytes, 37);
}

static const struct tally impossible_tallies[] = {
    {.allocations = INT64_MAX},
    {.allocated_bytes = INT64_MAX / 2},
    {.freed_bytes = INT64_MIN},
};

TEST_EACH(record_with_an_impossible_account_is_damaged, impossible_tallies)
{
    struct record *record = new_record();
    struct arena *main = keep(new_thread(record, "main"));
    arena_account_with(main, allocate(main, 1).origin)->balance.tally = impossible_tallies[_i];
    struct record *copy;
    ck_assert_int_eq(record_copy(record, true, &copy), RECORD_DAMAGED);
}
