/* Stories of the stats core whose answers are known. */
#include "stats/count/epochs.h"
#include "tests/unit/made_up_heap.h"

TEST(brief_peak_inside_one_step_is_exact)
{
    struct record *record = new_record();
    struct arena *main = keep(new_thread(record, "main"));
    allocate(main, 100);
    made_up_ns = 5000;
    release(main, allocate(main, 7));
    made_up_ns = 9000;
    allocate(main, 3);
    const struct totals *totals = &profile_of(record)->totals;
    ck_assert_int_eq(totals->peak_bytes, 107);
    ck_assert_int_eq(totals->peak_blocks, 2);
    ck_assert_int_eq(totals->peak_time_ns, 5000);
    ck_assert_int_eq(totals->peak_error_bytes, 0);
    ck_assert_int_eq(totals->live_bytes, 103);
}

TEST(block_freed_in_a_later_phase_by_another_thread_is_credited_to_its_owner)
{
    struct record *record = new_record();
    struct arena *loader = keep(new_thread(record, "loader"));
    struct arena *cleaner = keep(new_thread(record, "cleaner"));
    scope_begin_phase(fresh(loader), "load");
    struct block block = allocate(loader, 100000);
    scope_end_phase(fresh(loader));
    scope_begin_phase(fresh(cleaner), "clean");
    release(cleaner, block);

    const struct process *process = profile_of(record);
    ck_assert_int_eq(NAMED(process->phases, "load")->cost.at_peak_bytes, 100000);
    ck_assert_int_eq(NAMED(process->phases, "load")->cost.live_bytes, 0);
    ck_assert_int_eq(NAMED(process->phases, "clean")->cost.live_bytes, 0);
    ck_assert_int_eq(NAMED(process->arenas, "loader")->escaped_blocks, 1);
    ck_assert_int_eq(NAMED(process->arenas, "cleaner")->frees, 0);
    ck_assert_uint_eq(process->traffic.count, 1);
    ck_assert_str_eq(process->traffic.rows[0].freed_by, "cleaner");
    ck_assert_int_eq(process->traffic.rows[0].bytes, 100000);
}

TEST(small_and_large_blocks_have_peaks_of_their_own)
{
    struct record *record = new_record();
    struct arena *main = keep(new_thread(record, "main"));
    release(main, allocate(main, 4097));
    struct block first = allocate(main, 4096);
    release(main, allocate(main, 17));
    release(main, first);
    allocate(main, 0);

    const struct process *process = profile_of(record);
    ck_assert_int_eq(process->large.peak_bytes, 4097);
    ck_assert_int_eq(process->small.peak_bytes, 4113);
    ck_assert_int_eq(process->arenas.rows[0].large.peak_bytes, 4097);
    ck_assert_int_eq(process->arenas.rows[0].small.peak_bytes, 4113);
    ck_assert_int_eq(process->totals.rounding_bytes, 4095 + 0 + 15 + 16);
    ck_assert_int_eq(process->totals.live_rounding_bytes, 16);
    const int64_t bucket_limits[] = {16, 32, 4096, 8192};
    ck_assert_uint_eq(process->sizes.count, COUNT_OF(bucket_limits));
    for (size_t i = 0; i < process->sizes.count; i++) {
        ck_assert_int_eq(process->sizes.rows[i].max_bytes, bucket_limits[i]);
        ck_assert_int_eq(process->sizes.rows[i].allocations, 1);
    }
}

TEST(producer_does_not_hold_what_its_consumer_has_freed)
{
    struct record *record = new_record();
    struct arena *producer = keep(new_thread(record, "producer"));
    struct arena *consumer = keep(new_thread(record, "consumer"));
    for (int i = 0; i < 100000; i++) {
        release(consumer, allocate(producer, 100));
        release(consumer, allocate(producer, 50000));
    }
    const struct arena_row *row = NAMED(profile_of(record)->arenas, "producer");
    ck_assert_int_eq(row->large.peak_bytes, 50000);
    ck_assert_int_le(row->small.peak_bytes, 100 + ESCAPE_REPORT_BYTES);
}

TEST(parent_phase_resumes_as_a_new_span_and_spikes_show)
{
    struct record *record = new_record();
    struct arena *main = keep(new_thread(record, "main"));
    allocate(main, 1000);
    made_up_ns = 10;
    scope_begin_phase(fresh(main), "parse");
    struct block temporary = allocate(main, 500);
    allocate(main, 200);
    release(main, temporary);
    made_up_ns = 30;
    scope_end_phase(fresh(main));

    const struct process *process = profile_of(record);
    ck_assert_uint_eq(process->spans.count, 3);
    const struct span_row *span = &process->spans.rows[1];
    const struct span_row expected = {span->phase, 1, 10, 30, 1000, 1200, 1700, 500, 2};
    ck_assert_str_eq(span->phase, "parse");
    ck_assert_mem_eq(span, &expected, sizeof expected);
    ck_assert_str_eq(process->spans.rows[2].phase, "main");
    ck_assert_int_eq(NAMED(process->phases, "parse")->rise_bytes, 700);
    ck_assert_int_eq(NAMED(process->phases, "main")->peak_bytes, 1700);
}

TEST(thread_ends_its_own_phase_not_the_latest)
{
    struct record *record = new_record();
    struct arena *first = keep(new_thread(record, "first"));
    struct arena *second = new_thread(record, "second");
    scope_begin_phase(fresh(first), "outer");
    scope_begin_phase(fresh(second), "inner");
    scope_end_phase(fresh(first));
    ck_assert_str_eq(profile_of(record)->current_phase, "inner");
    ck_assert_uint_eq(profile_of(record)->warnings.count, 0);
    scope_end_phase(fresh(first));
    assert_contains(profile_of(record)->warnings.rows[0], "heaptally_phase_end");
    end_thread(second);
    ck_assert_str_eq(profile_of(record)->current_phase, "main");
}

TEST(spans_pushed_out_are_counted)
{
    struct record *record = new_record();
    struct arena *main = keep(new_thread(record, "main"));
    for (made_up_ns = 1; made_up_ns <= 1000; made_up_ns++) {
        scope_begin_phase(fresh(main), "step");
        scope_end_phase(fresh(main));
    }
    const struct process *process = profile_of(record);
    ck_assert_uint_eq(process->spans.count, MAX_SPANS);
    ck_assert_int_eq(process->dropped_spans, 2001 - MAX_SPANS);
    ck_assert_int_eq(process->spans.rows[MAX_SPANS - 1].start_ns, 1000);
    ck_assert_int_eq(NAMED(process->phases, "step")->entries, 1000);
}

TEST(timeline_keeps_a_brief_peak_in_its_place_through_every_merge)
{
    struct record *record = new_record();
    struct arena *main = keep(new_thread(record, "main"));
    made_up_rss_bytes = 5 * MIB;
    for (made_up_ns = 0; made_up_ns < 100 * SECOND_NS; made_up_ns += MILLISECOND_NS)
        release(main, allocate(main, made_up_ns == 3 * SECOND_NS ? 900000 : 10000));

    const struct process *process = profile_of(record);
    int high_points = 0;
    ck_assert_uint_le(process->timeline.count, MAX_POINTS);
    ck_assert_uint_ge(process->timeline.count, MAX_POINTS / 2);
    FOR_EACH (point, process->timeline) {
        ck_assert_int_eq(point->rss_bytes, 5 * MIB);
        if (point->peak_bytes == 10000 || point->time_ns == process->duration_ns)
            continue;
        high_points++;
        ck_assert_int_eq(point->peak_bytes, 900000);
        ck_assert(point->time_ns > 3 * SECOND_NS && point->time_ns < 4 * SECOND_NS);
    }
    ck_assert_int_eq(high_points, 1);
}

TEST(idle_time_is_flat_on_both_sides_of_a_spike)
{
    struct record *record = new_record();
    struct arena *main = keep(new_thread(record, "main"));
    made_up_ns = 10 * SECOND_NS;
    release(main, allocate(main, 900000));
    made_up_ns = 20 * SECOND_NS;

    int64_t start_ns = 0;
    int64_t high_ns = 0;
    const struct process *process = profile_of(record);
    FOR_EACH (point, process->timeline) {
        high_ns += point->peak_bytes > 0 ? point->time_ns - start_ns : 0;
        start_ns = point->time_ns;
    }
    ck_assert_int_eq(high_ns, FIRST_POINT_NS);
    ck_assert_int_eq(start_ns, 20 * SECOND_NS);
}

TEST(name_set_late_takes_earlier_blocks_with_it)
{
    struct record *record = new_record();
    struct arena *worker = new_thread(record, "inherited name");
    allocate(worker, 64);
    arena_rename(worker, "worker");
    allocate(worker, 36);
    end_thread(worker);
    const struct process *process = profile_of(record);
    ck_assert_uint_eq(process->arenas.count, 1);
    ck_assert_int_eq(NAMED(process->arenas, "worker")->cost.live_bytes, 100);
}

TEST(short_threads_leave_the_ledger_small_and_their_traffic_exact)
{
    struct record *record = new_record();
    struct block previous = allocate(keep(new_thread(record, "main")), 8);
    for (int i = 0; i < 20000; i++) {
        struct arena *worker = new_thread(record, "worker");
        release(worker, previous);
        release(worker, allocate(worker, 40));
        previous = allocate(worker, 24);
        end_thread(worker);
    }
    const struct arena_row *workers = NAMED(profile_of(record)->arenas, "worker");
    ck_assert_int_eq(workers->threads, 20000);
    ck_assert_int_eq(workers->cost.allocations, 40000);
    ck_assert_int_eq(workers->escaped_blocks, 19999);
    ck_assert_int_eq(workers->cost.live_bytes, 24);
    ck_assert_int_lt(table_rows(record, TABLE_ORIGINS), 300);
    ck_assert_int_lt(table_rows(record, TABLE_ACCOUNTS), 300);
    ck_assert_int_eq(table_rows(record, TABLE_ARENAS), 2);
}

enum { FEW_ORIGINS = 1 << 14 };

TEST(more_leaking_threads_than_origins_keep_their_name)
{
    struct record *record = new_record_with(FEW_ORIGINS);
    for (int i = 0; i < 20000; i++) {
        struct arena *worker = new_thread(record, "worker");
        allocate(worker, 10);
        end_thread(worker);
    }
    const struct process *process = profile_of(record);
    ck_assert_int_eq(NAMED(process->arenas, "worker")->cost.live_bytes, 200000);
    ck_assert_uint_eq(process->warnings.count, 1);
    assert_contains(process->warnings.rows[0], "too many combinations of stack, thread");
}

TEST(more_combinations_than_origins_spill_and_still_add_up)
{
    struct record *record = new_record_with(FEW_ORIGINS);
    struct arena *main = keep(new_thread(record, "main"));
    char name[16];
    for (int phase = 0; phase < 200; phase++) {
        snprintf(name, sizeof name, "%d", phase);
        scope_begin_phase(fresh(main), name);
        for (int tag = 0; tag < 100; tag++) {
            snprintf(name, sizeof name, "%d", tag);
            scope_begin_tag(fresh(main), name);
            allocate(main, 10);
            scope_end_tag(fresh(main));
        }
        scope_end_phase(fresh(main));
    }
    const struct process *process = profile_of(record);
    int64_t spilled = NAMED(process->phases, OTHER_NAME)->cost.live_bytes;
    ck_assert_int_eq(process->totals.live_bytes, 200000);
    ck_assert_int_gt(spilled, 0);
    ck_assert_int_eq(NAMED(process->tags, OTHER_NAME)->cost.live_bytes, spilled);
    ck_assert_int_eq(NAMED(process->phases, "7")->cost.live_bytes, 1000);
}

TEST(oldest_epochs_merge_and_still_reconcile)
{
    struct record *record = new_record();
    struct arena *main = keep(new_thread(record, "main"));
    for (int i = 0; i < 1000; i++) {
        allocate(main, 100);
        release(main, allocate(main, 30));
        record_lock(record);
        epoch_close(record, "", i);
        record_unlock(record);
    }
    const struct process *process = profile_of(record);
    int64_t before = 0;
    ck_assert_uint_eq(process->epochs.count, MAX_EPOCHS + 1);
    ck_assert_int_eq(process->epochs.rows[0].kept_blocks, 1000 - MAX_EPOCHS + 1);
    FOR_EACH (epoch, process->epochs) {
        ck_assert_int_eq(epoch->before_bytes, before);
        before += epoch->allocated_bytes - epoch->freed_bytes;
        ck_assert_int_eq(epoch->after_bytes, before);
        ck_assert_int_eq(epoch->kept_bytes, epoch->after_bytes - epoch->before_bytes);
        ck_assert_int_eq(epoch->peak_bytes, before + (epoch->allocations ? 30 : 0));
    }
}
