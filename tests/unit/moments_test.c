#include "stats/count/moments.h"
#include "stats/read/growth.h"
#include "stats/sites/tree.h"
#include "stats/text/profile_json.h"
#include "tests/unit/made_up_heap.h"

enum { BLOCK_BYTES = 8192, STEPS = 2000 };

/* A call site, which holds some number of blocks. */
struct pile {
    struct birth_site site;
    int64_t count;
    struct block block;
};

static struct record *record;
static struct arena *arena;
static struct call_tree tree;

static void begin_run(void)
{
    made_up_ns = 0;
    record = new_record();
    record->header->identity.stacks_mode = STACKS_ALL;
    tree = (struct call_tree){.record = record};
    arena = new_thread(record, "main");
}

static void end_run(void)
{
    end_thread(arena);
    map_release(&tree.locations);
    map_release(&tree.nodes);
    record_destroy(record);
}

static struct pile new_pile(void)
{
    int64_t offset = table_rows(record, TABLE_NODES) + 1;
    return (struct pile){.site.stack = call_tree_extend(&tree, EMPTY_STACK, NULL, offset)};
}

static void bring_to(struct pile *pile, int64_t count)
{
    for (; pile->count < count; pile->count++)
        pile->block = allocate_at(arena, pile->site, BLOCK_BYTES);
    for (; pile->count > count; pile->count--)
        release(arena, pile->block);
}

static const struct moment_row *peak_ranked(const struct process *process, int64_t rank)
{
    FOR_EACH (moment, process->sites.moments)
        if (moment->kind == MOMENT_PEAK && moment->number == rank)
            return moment;
    return NULL;
}

static int64_t blocks_at(const struct moment_row *moment, const struct pile *pile)
{
    int64_t bytes = 0;
    FOR_EACH (holding, moment->holdings)
        bytes += holding->node + 1 == pile->site.stack ? holding->bytes : 0;
    return bytes / BLOCK_BYTES;
}

TEST(of_many_peaks_the_highest_are_kept_and_the_rows_stay_those_of_the_highest)
{
    enum { HUMPS = 100 };
    begin_run();
    struct pile piles[HUMPS];
    for (int64_t i = 0; i < HUMPS; i++) {
        int64_t rank = (i * 37 + 50) % HUMPS;
        piles[rank] = new_pile();
        made_up_ns += SECOND_NS;
        bring_to(&piles[rank], 2000 - 10 * rank);
        bring_to(&piles[rank], 0);
    }
    const struct process *process = profile_of(record);
    for (int64_t rank = 0; rank < MAX_PEAKS; rank++)
        ck_assert_int_eq(blocks_at(peak_ranked(process, rank + 1), &piles[rank]), 2000 - 10 * rank);
    ck_assert_ptr_null(peak_ranked(process, MAX_PEAKS + 1));
    FOR_EACH (row, process->sites.rows)
        ck_assert_int_eq(row->cost.at_peak_bytes,
                         row->node + 1 == piles[0].site.stack ? 2000 * BLOCK_BYTES : 0);
    end_run();
}

static const int64_t late_changes[] = {BLOCK_BYTES, -BLOCK_BYTES};

TEST_EACH(a_level_that_a_thread_reports_late_is_no_peak, late_changes)
{
    begin_run();
    struct pile pile = new_pile();
    bring_to(&pile, 2000);
    bring_to(&pile, 1000);
    struct observation late = footprint_publish(record, SMALL, (struct level){late_changes[_i], 0});
    footprint_publish(record, SMALL, (struct level){-late_changes[_i], 0});
    bring_to(&pile, 500);
    footprint_observe(record, &late);
    bring_to(&pile, 0);
    const struct process *process = profile_of(record);
    ck_assert_int_eq(blocks_at(peak_ranked(process, 1), &pile), 2000);
    ck_assert_ptr_null(peak_ranked(process, 2));
    end_run();
}

TEST(a_level_that_a_thread_reports_late_is_no_dip)
{
    begin_run();
    struct pile first = new_pile();
    struct pile second = new_pile();
    bring_to(&first, 1000);
    moments_note_fall(record, (struct moment){made_up_ns, {BLOCK_BYTES, 1}});
    bring_to(&second, 1000);
    ck_assert_ptr_null(peak_ranked(profile_of(record), 2));
    end_run();
}

TEST(a_lower_peak_is_exact_however_often_its_rise_is_looked_at)
{
    enum { SMALL_BYTES = 200, BLOCKS = 50000 };
    begin_run();
    struct pile first = new_pile();
    struct pile second = new_pile();
    bring_to(&first, 2000);
    bring_to(&first, 0);
    for (int i = 0; i < BLOCKS; i++) {
        second.block = allocate_at(arena, second.site, SMALL_BYTES);
        arena_note_high(arena);
    }
    for (int i = 0; i < BLOCKS; i++)
        release(arena, second.block);
    ck_assert_int_eq(peak_ranked(profile_of(record), 2)->live_bytes, BLOCKS * SMALL_BYTES);
    end_run();
}

TEST(small_holders_are_left_to_other)
{
    enum { PILES = 3 * MAX_HOLDINGS };
    begin_run();
    for (int64_t i = 0; i < PILES; i++) {
        struct pile pile = new_pile();
        bring_to(&pile, i % 3 ? 1 : 2);
    }
    const struct moment_row *peak = peak_ranked(profile_of(record), 1);
    ck_assert_uint_eq(peak->holdings.count, MAX_HOLDINGS);
    ck_assert_int_eq(peak->other_bytes, (int64_t)2 * MAX_HOLDINGS * BLOCK_BYTES);
    ck_assert_int_eq(peak->live_bytes, (int64_t)4 * MAX_HOLDINGS * BLOCK_BYTES);
    end_run();
}

static size_t moments_in_a_fifth_of_a_second(int64_t slowdown)
{
    begin_run();
    made_up_slowdown = slowdown;
    struct pile pile = new_pile();
    for (int64_t step = 1; step <= STEPS; step++) {
        made_up_ns = step * 100 * MICROSECOND_NS;
        bring_to(&pile, step);
    }
    size_t count = profile_of(record)->sites.moments.count;
    made_up_slowdown = 1;
    end_run();
    return count;
}

TEST(a_process_that_waits_for_a_processor_takes_fewer_censuses_down_to_an_eighth)
{
    size_t on_a_busy_host = moments_in_a_fifth_of_a_second(8);
    ck_assert_uint_gt(on_a_busy_host, 3);
    ck_assert_uint_lt(2 * on_a_busy_host, moments_in_a_fifth_of_a_second(1));
    ck_assert_uint_eq(moments_in_a_fifth_of_a_second(1000), on_a_busy_host);
}

TEST(a_heap_that_stands_still_is_one_moment_for_all_that_time)
{
    begin_run();
    struct pile pile = new_pile();
    for (int64_t second = 1; second <= 10; second++) {
        bring_to(&pile, 100 - second);
        made_up_ns = second * SECOND_NS;
    }
    int found = 0;
    FOR_EACH (moment, profile_of(record)->sites.moments) {
        if (moment->time_ns < 4100 * MILLISECOND_NS && moment->until_ns > 4900 * MILLISECOND_NS) {
            ck_assert_int_eq(blocks_at(moment, &pile), 95);
            found++;
        }
    }
    ck_assert_int_eq(found, 1);
    end_run();
}

/* Of a server that changes one of its sites at each step. */
static size_t profile_bytes_after(int64_t duration_ns, int64_t step_ns)
{
    enum { PILES = 50 };
    static char text[4 * MIB];
    begin_run();
    struct pile piles[PILES];
    for (size_t i = 0; i < PILES; i++)
        piles[i] = new_pile();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (; made_up_ns < duration_ns; made_up_ns += step_ns)
        bring_to(&piles[g_rand_int_range(random, 0, PILES)], g_rand_int_range(random, 0, 16));
    const struct process *process = profile_of(record);
    int64_t previous_ns = 0;
    FOR_EACH (moment, process->sites.moments) {
        ck_assert_int_le(moment->time_ns - previous_ns, duration_ns / 20);
        previous_ns = moment->until_ns;
    }
    AUTO_RELEASED struct scratch scratch = {0};
    struct writer out = writer_to_text(text, sizeof text);
    profile_write_json(&out, &(struct profile){{(struct process *)process, 1}}, &scratch);
    end_run();
    return strlen(text);
}

TEST(a_day_takes_no_more_than_twice_the_room_of_a_minute)
{
    size_t minute = profile_bytes_after(60 * SECOND_NS, 100 * MILLISECOND_NS);
    size_t day = profile_bytes_after(24 * HOUR_NS, 2 * SECOND_NS);
    ck_assert_uint_le(day, 2 * minute);
}

enum shape {
    LEAK,
    LATE_LEAK,
    LEAK_AFTER_FILLING,
    LEAK_UNDER_TURNOVER,
    LEAK_IN_BURSTS,
    DOUBLING_ARRAY,
    FULL_CACHE,
    NEARLY_FULL_CACHE,
    CACHE_THAT_STEPS_ONCE,
    SAWTOOTH,
    LATE_HUMP,
    WANDERING,
};

static int64_t blocks_in(enum shape shape, int64_t step, int64_t before, GRand *random)
{
    switch (shape) {
    case LEAK:
        return step;
    case LATE_LEAK:
        return larger(step - STEPS * 6 / 10, 0);
    case LEAK_AFTER_FILLING:
        return 5000 + step;
    case LEAK_UNDER_TURNOVER:
        return step + g_rand_int_range(random, 0, 200);
    case LEAK_IN_BURSTS:
        return step / 200 * 200;
    case DOUBLING_ARRAY:
        return INT64_C(1) << g_bit_storage((gulong)step);
    case FULL_CACHE:
        return smaller(step, STEPS * 6 / 10);
    case NEARLY_FULL_CACHE:
        return before + (g_rand_int_range(random, 0, 400) >= before);
    case CACHE_THAT_STEPS_ONCE:
        return smaller(step, STEPS / 4) + (step > STEPS * 9 / 10 ? 50 : 0);
    case SAWTOOTH:
        return step % 350;
    case LATE_HUMP:
        return step < STEPS / 2 || step > STEPS * 97 / 100 ? 0 : step - STEPS / 2;
    case WANDERING:
        return step == 1 ? 2000 : before + g_rand_int_range(random, -2, 3);
    }
    return 0;
}

static const struct {
    enum shape shape;
    int64_t least_blocks;
    int64_t most_blocks;
} shapes[] = {
    {LEAK, STEPS, STEPS},
    {LATE_LEAK, 800, 800},
    {LEAK_AFTER_FILLING, STEPS * 98 / 100, STEPS * 102 / 100},
    {LEAK_UNDER_TURNOVER, STEPS * 9 / 10, STEPS + 200},
    {LEAK_IN_BURSTS, STEPS, STEPS},
    {DOUBLING_ARRAY, 2048, 2048},
    {FULL_CACHE, 0, 0},
    {NEARLY_FULL_CACHE, 0, 0},
    {CACHE_THAT_STEPS_ONCE, 0, 0},
    {SAWTOOTH, 0, 0},
    {LATE_HUMP, 0, 0},
    {WANDERING, 0, 0},
};

/* Runs of many lengths end at every place in a window, and between two doublings of them. */
TEST_EACH(only_what_keeps_rising_has_growth, shapes)
{
    for (int64_t step_ns = 10 * MILLISECOND_NS; step_ns < 21 * MILLISECOND_NS;
         step_ns += MILLISECOND_NS) {
        g_autoptr(GRand) random = g_rand_new_with_seed((guint32)step_ns);
        begin_run();
        struct pile pile = new_pile();
        struct pile busy = new_pile();
        for (int64_t step = 1; step <= STEPS; step++) {
            made_up_ns += step_ns;
            bring_to(&busy, step % 2);
            bring_to(&pile, blocks_in(shapes[_i].shape, step, pile.count, random));
        }
        const struct site_row *row = profile_of(record)->sites.rows.rows;
        row += row->node + 1 != pile.site.stack;
        int64_t blocks = row->growth_bytes / BLOCK_BYTES;
        ck_assert_msg(blocks >= shapes[_i].least_blocks && blocks <= shapes[_i].most_blocks,
                      "%ld blocks with steps of %ld ns", blocks, step_ns);
        int64_t rate = BLOCK_BYTES * HOUR_NS / step_ns;
        if (shapes[_i].shape == LEAK)
            ck_assert_int_le(labs(row->growth_bytes_per_hour - rate), rate / 50);
        end_run();
    }
}

/* The floor rises in windows 1 to 10 and 17 to 19 of 24. */
static struct growth growth_with_a_gap(bool ran_in_gap)
{
    struct site_history history = {.window_ns = SECOND_NS, .duration_ns = 49 * SECOND_NS / 2};
    for (int64_t window = 1; window <= TREND_WINDOWS; window++) {
        bool is_gap = window > 10 && window < 17;
        history.live_bytes += is_gap || window > 19 ? 0 : MIB;
        if (ran_in_gap || !is_gap)
            history.floors[history.count++] =
                (struct floor){window * SECOND_NS, history.live_bytes};
    }
    return growth_of(&history);
}

TEST(a_stall_while_a_cache_fills_is_no_pause_between_bursts)
{
    ck_assert_int_eq(growth_with_a_gap(true).bytes, 13 * MIB);
    ck_assert_int_eq(growth_with_a_gap(false).bytes, 0);
}
