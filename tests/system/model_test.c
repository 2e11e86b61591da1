/* Seeded random histories through the real entry points, against a model that keeps every block. */
#include "tests/support/sites.h"
#include "tests/support/test.h"

enum { SEEDS = IS_EMULATED ? 1 : 4, SNAPSHOTS = 7 };

static const struct world {
    int threads;
    int largest_bytes;
    const char *setting;
} worlds[] = {
    {1, 4096, "HEAPTALLY_PEAK=bounded"},
    {1, 1000000, "HEAPTALLY_PEAK=bounded"},
    {2, 4096, "HEAPTALLY_PEAK=bounded"},
    {3, 2000000, "HEAPTALLY_PEAK=bounded"},
    {8, 4096, "HEAPTALLY_PEAK=bounded"},
    {8, 20000000, "HEAPTALLY_PEAK=bounded"},
    {1, 100000, "HEAPTALLY_PEAK=exact"},
    {4, 100000, "HEAPTALLY_PEAK=exact"},
    {1, 8192, "HEAPTALLY_STACKS=all"},
    {4, 8192, "HEAPTALLY_STACKS=all"},
    {1, 8192, "HEAPTALLY_STACKS=none"},
    {1, 200000, "HEAPTALLY_ALLOCATOR=native"},
    {4, 8192, "HEAPTALLY_ALLOCATOR=native"},
    {3, 20000, "LD_PRELOAD=" SHIM " libjemalloc.so.2"},
    {3, 20000, "LD_PRELOAD=" SHIM " libtcmalloc_minimal.so.4"},
    {3, 20000, "LD_PRELOAD=" SHIM " libmimalloc.so"},
};

static const char *const figures[] = {"allocations", "allocated_bytes", "live_blocks", "live_bytes",
                                      "at_peak_bytes"};

struct comparison {
    json_t *model;
    json_t *process;
    json_t *start; /* the process before the history, which the model knows nothing of */
    bool peak_is_exact;
};

/* Sums a figure over the model's cells of a phase and of an arena or tag. NULL matches all. */
static int64_t model_sum(json_t *model, const char *figure, const char *phase, const char *column,
                         const char *name)
{
    int64_t sum = 0;
    size_t index;
    json_t *cell;
    json_array_foreach (value_at(model, "cells"), index, cell) {
        if ((!phase || g_str_equal(string_at(cell, "phase"), phase)) &&
            (!column || g_str_equal(string_at(cell, column), name)))
            sum += int_at(cell, figure);
    }
    return sum;
}

static void assert_table(const struct comparison *at, const char *table, const char *column)
{
    size_t index;
    json_t *row;
    json_array_foreach (json_object_get(at->process, table), index, row) {
        const char *phase = string_at(row, column ? "phase" : "name");
        if (g_str_equal(phase, "startup"))
            continue;
        for (size_t i = 0; i < COUNT_OF(figures) - !at->peak_is_exact; i++)
            ck_assert_int_eq(int_at(row, figures[i]), model_sum(at->model, figures[i], phase,
                                                                column, string_at(row, "name")));
        if (!column && at->peak_is_exact)
            ck_assert_int_eq(int_at(row, "peak_bytes"),
                             int_at(at->model, phase) + int_at(at->start, "totals.live_bytes"));
    }
}

static int64_t change_in(const struct comparison *at, const char *total)
{
    return int_at(at->process, textf("totals.%s", total)) -
           int_at(at->start, textf("totals.%s", total));
}

static void assert_totals(const struct comparison *at)
{
    for (size_t i = 0; i < COUNT_OF(figures) - 1; i++)
        ck_assert_int_eq(change_in(at, figures[i]),
                         model_sum(at->model, figures[i], NULL, NULL, NULL));
    ck_assert_int_eq(change_in(at, "frees"),
                     change_in(at, "allocations") - change_in(at, "live_blocks"));
    ck_assert_int_eq(change_in(at, "live_rounding_bytes"),
                     int_at(at->model, "live_rounding_bytes"));
    size_t index;
    json_t *arena;
    json_array_foreach (value_at(at->process, "arenas"), index, arena)
        ck_assert_int_eq(
            int_at(arena, "escaped_blocks"),
            model_sum(at->model, "escaped_blocks", NULL, "arena", string_at(arena, "name")));
}

static void assert_peak(const struct comparison *at, int threads)
{
    int64_t peak_bytes = int_at(at->process, "totals.peak_bytes");
    int64_t error_bytes = int_at(at->process, "totals.peak_error_bytes");
    ck_assert_int_le(error_bytes,
                     at->peak_is_exact ? 0 : larger(peak_bytes / 1000, 4 * KIB * threads));
    ck_assert_int_le(llabs(change_in(at, "peak_bytes") - int_at(at->model, "peak_bytes")),
                     error_bytes);
    if (at->peak_is_exact)
        ck_assert_int_eq(change_in(at, "peak_blocks"), int_at(at->model, "peak_blocks"));
    int64_t timeline_peak = 0;
    size_t index;
    json_t *point;
    json_array_foreach (value_at(at->process, "timeline"), index, point)
        timeline_peak = larger(timeline_peak, int_at(point, "peak_bytes"));
    ck_assert_int_eq(timeline_peak, peak_bytes);
}

static void assert_callers(const struct comparison *at, const char *snapshot)
{
    json_t *process = value_at(named_processes(snapshot), "0");
    size_t index;
    json_t *caller;
    json_array_foreach (value_at(at->model, "callers"), index, caller) {
        const char *pattern = textf("^obtain caller_%zu ", index);
        for (size_t i = 0; i < COUNT_OF(figures) - !at->peak_is_exact; i++)
            assert_sites(process, pattern, figures[i], int_at(caller, figures[i]));
        assert_sites(process, pattern, "temporaries", int_at(caller, "temporaries"));
    }
}

TEST_TIMES(the_shim_agrees_with_the_model_all_along, COUNT_OF(worlds) * SEEDS)
{
    const struct world *world = &worlds[(size_t)_i % COUNT_OF(worlds)];
    struct job *job =
        JOB_RUN(.argv = ARGS(PROGRAM("random_history"), textf("%d", _i),
                             textf("%d", world->threads), textf("%d", world->largest_bytes)),
                .env = ARGS(world->setting, "HEAPTALLY_QUIET=1"), .preload = true);
    g_auto(GStrv) models = g_strsplit(assert_status(job, 0)->out, "\n", 0);
    ck_assert_uint_eq(g_strv_length(models), SNAPSHOTS + 1);
    struct comparison at = {.start = await_snapshot(PROFILES, job->pid, 1),
                            .peak_is_exact =
                                world->threads == 1 || strstr(world->setting, "exact")};
    for (int number = 2; number <= SNAPSHOTS; number++) {
        at.model = parse_json(models[number - 1]);
        at.process = await_snapshot(PROFILES, job->pid, number);
        ck_assert_uint_eq(json_array_size(json_object_get(at.process, "warnings")), 0);
        assert_tables_add_up(at.process);
        assert_totals(&at);
        assert_table(&at, "phases", NULL);
        assert_table(&at, "phase_arenas", "arena");
        assert_table(&at, "phase_tags", "tag");
        assert_peak(&at, world->threads);
    }
    /* Naming the frames takes longer than the history, so it is done once for each world. */
    if ((size_t)_i < COUNT_OF(worlds) && !strstr(world->setting, "none"))
        assert_callers(&at, file_matching(textf(PROFILES "/*.snapshot-%d.json", SNAPSHOTS)));
}
