/* Seeded random histories, counted by the stats core and by a naive model that keeps
 * every block. */
#include "stats/count/epochs.h"
#include "tests/unit/made_up_heap.h"

enum {
    MAX_THREADS = 8,
    NAMES = 4,
    PHASES = 4,
    TAGS = 3,
    MAX_BLOCKS = 3000,
    EVENTS = 60000,
    SEEDS = 12
};

static const char *const thread_names[NAMES] = {"a", "b", "c", "d"};
static const char *const phase_names[PHASES] = {"main", "load", "sort", "save"};
static const char *const tag_names[TAGS] = {"", "keys", "rows"};

struct model_thread {
    struct arena *arena;
    int serial;
    int name;
    int tag;
};

struct model_block {
    struct block block;
    int serial;
    int name;
    struct cost *cell;
};

static struct {
    GRand *random;
    struct record *record;
    int thread_count;
    int serials;
    struct model_thread threads[MAX_THREADS];
    int phase; /* begun by thread 0, unless it is "main" */
    struct model_block blocks[MAX_BLOCKS];
    int block_count;
    struct cost cells[PHASES][NAMES][TAGS];
    int64_t escaped[NAMES];
    int64_t live_bytes;
    int64_t peak_bytes;
    int64_t peak_blocks;
    int64_t phase_peaks[PHASES];
    int64_t rounding_bytes;
} model;

static int below(int limit)
{
    return g_rand_int_range(model.random, 0, limit);
}

static void start_thread(struct model_thread *thread)
{
    *thread = (struct model_thread){.serial = ++model.serials, .name = below(NAMES)};
    thread->arena = new_thread(model.record, thread_names[thread->name]);
}

static void note_level(void)
{
    model.phase_peaks[0] = larger(model.phase_peaks[0], model.live_bytes);
    model.phase_peaks[model.phase] = larger(model.phase_peaks[model.phase], model.live_bytes);
    if (model.live_bytes <= model.peak_bytes)
        return;
    model.peak_bytes = model.live_bytes;
    model.peak_blocks = model.block_count;
    for (int i = 0; i < PHASES * NAMES * TAGS; i++) {
        struct cost *cell = &model.cells[i / (NAMES * TAGS)][i / TAGS % NAMES][i % TAGS];
        cell->at_peak_bytes = cell->live_bytes;
    }
}

static void allocate_one(const struct model_thread *thread, int largest_bytes)
{
    int64_t size = 1 + below(below(20) ? 300 : largest_bytes);
    struct cost *cell = &model.cells[model.phase][thread->name][thread->tag];
    model.blocks[model.block_count++] = (struct model_block){allocate(thread->arena, (size_t)size),
                                                             thread->serial, thread->name, cell};
    cost_add(cell, &(struct cost){1, size, 1, size, 0});
    model.live_bytes += size;
    model.rounding_bytes += (int64_t)usable_for((size_t)size) - size;
    note_level();
}

static void free_one(const struct model_thread *thread)
{
    struct model_block *victim = &model.blocks[below(model.block_count)];
    int64_t size = (int64_t)victim->block.size;
    release(thread->arena, victim->block);
    cost_add(victim->cell, &(struct cost){.live_blocks = -1, .live_bytes = -size});
    model.escaped[victim->name] += victim->serial != thread->serial;
    model.live_bytes -= size;
    model.rounding_bytes -= (int64_t)usable_for((size_t)size) - size;
    *victim = model.blocks[--model.block_count];
}

static void change_scope(struct model_thread *thread)
{
    struct arena *arena = fresh(thread->arena);
    if (below(2)) {
        thread->tag = thread->tag ? 0 : 1 + below(TAGS - 1);
        thread->tag ? scope_begin_tag(arena, tag_names[thread->tag]) : scope_end_tag(arena);
    } else if (thread == model.threads) {
        model.phase = model.phase ? 0 : 1 + below(PHASES - 1);
        model.phase ? scope_begin_phase(arena, phase_names[model.phase]) : scope_end_phase(arena);
        note_level();
    } else {
        end_thread(arena);
        start_thread(thread);
    }
}

static void play_event(int number, int largest_bytes)
{
    struct model_thread *thread = &model.threads[below(model.thread_count)];
    int growing_percent = number / 5000 % 2 ? 45 : 58;
    made_up_ns += below(200000);
    if (below(20) == 0) {
        change_scope(thread);
    } else if (below(200) == 0) {
        record_lock(model.record);
        epoch_close(model.record, "", made_up_ns);
        record_unlock(model.record);
    } else if (model.block_count == 0 ||
               (model.block_count < MAX_BLOCKS && below(100) < growing_percent)) {
        allocate_one(thread, largest_bytes);
    } else {
        free_one(thread);
    }
}

/* -1 matches all. */
static struct cost model_cost(int phase, int name, int tag)
{
    struct cost sum = {0};
    for (int i = 0; i < PHASES * NAMES * TAGS; i++) {
        int at[] = {i / (NAMES * TAGS), i / TAGS % NAMES, i % TAGS};
        if ((phase < 0 || phase == at[0]) && (name < 0 || name == at[1]) &&
            (tag < 0 || tag == at[2]))
            cost_add(&sum, &model.cells[at[0]][at[1]][at[2]]);
    }
    return sum;
}

static int index_of(const char *const *names, const char *name)
{
    int index = 0;
    while (strcmp(names[index], name) != 0)
        index++;
    return index;
}

static bool peak_is_exact(void)
{
    return model.thread_count == 1 || model.record->exact_peak;
}

static void assert_row(struct cost *sum, struct cost counted, struct cost expected)
{
    cost_add(sum, &counted);
    if (!peak_is_exact())
        expected.at_peak_bytes = counted.at_peak_bytes;
    ck_assert_mem_eq(&counted, &expected, sizeof counted);
}

static void assert_tables(const struct process *process)
{
    struct cost sums[4] = {0};
    FOR_EACH (arena, process->arenas) {
        int name = index_of(thread_names, arena->name);
        assert_row(&sums[0], arena->cost, model_cost(-1, name, -1));
        ck_assert_int_eq(arena->escaped_blocks, model.escaped[name]);
    }
    FOR_EACH (phase, process->phases) {
        int index = index_of(phase_names, phase->name);
        assert_row(&sums[1], phase->cost, model_cost(index, -1, -1));
        if (peak_is_exact())
            ck_assert_int_eq(phase->peak_bytes, model.phase_peaks[index]);
    }
    FOR_EACH (cell, process->phase_arenas)
        assert_row(
            &sums[2], cell->cost,
            model_cost(index_of(phase_names, cell->phase), index_of(thread_names, cell->name), -1));
    FOR_EACH (cell, process->phase_tags)
        assert_row(
            &sums[3], cell->cost,
            model_cost(index_of(phase_names, cell->phase), -1, index_of(tag_names, cell->name)));

    const struct totals *totals = &process->totals;
    for (size_t table = 0; table < COUNT_OF(sums); table++) {
        struct cost expected = {totals->allocations, totals->allocated_bytes, totals->live_blocks,
                                totals->live_bytes, sums[table].at_peak_bytes};
        ck_assert_mem_eq(&sums[table], &expected, sizeof expected);
        ck_assert_int_le(llabs(sums[table].at_peak_bytes - totals->peak_bytes),
                         totals->peak_error_bytes);
    }
}

static void assert_peak(const struct process *process)
{
    const struct totals *totals = &process->totals;
    int64_t promised =
        peak_is_exact() ? 0 : larger(totals->peak_bytes / 1000, 4 * KIB * model.thread_count);
    ck_assert_int_le(totals->peak_error_bytes, promised);
    ck_assert_int_le(llabs(totals->peak_bytes - model.peak_bytes), totals->peak_error_bytes);
    if (peak_is_exact())
        ck_assert_int_eq(totals->peak_blocks, model.peak_blocks);
    int64_t timeline_peak = 0;
    FOR_EACH (point, process->timeline)
        timeline_peak = larger(timeline_peak, point->peak_bytes);
    ck_assert_int_eq(timeline_peak, totals->peak_bytes);
}

static const struct {
    int threads;
    bool exact;
    int largest_bytes;
} worlds[] = {
    {1, false, 4096},    {1, false, 1000000},        {2, false, 4096},
    {3, false, 2000000}, {MAX_THREADS, false, 4096}, {MAX_THREADS, false, 20000000},
    {4, true, 100000},
};

TEST_TIMES(core_agrees_with_the_model_all_along, COUNT_OF(worlds) * SEEDS)
{
    size_t world = (size_t)_i % COUNT_OF(worlds);
    model.random = g_rand_new_with_seed((guint32)_i);
    model.record = new_record();
    model.record->exact_peak = worlds[world].exact;
    for (; model.thread_count < worlds[world].threads; model.thread_count++)
        start_thread(&model.threads[model.thread_count]);

    for (int number = 1; number <= EVENTS; number++) {
        play_event(number, worlds[world].largest_bytes);
        if (number % 6007 != 0)
            continue;
        const struct process *process = profile_of(model.record);
        ck_assert_int_eq(process->totals.live_bytes, model.live_bytes);
        ck_assert_int_eq(process->totals.frees, process->totals.allocations - model.block_count);
        ck_assert_int_eq(process->totals.live_rounding_bytes, model.rounding_bytes);
        ck_assert_uint_eq(process->warnings.count, 0);
        assert_tables(process);
        assert_peak(process);
    }
}
