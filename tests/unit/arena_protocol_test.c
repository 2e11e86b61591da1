/* Real threads on one record, with a reader beside them. Also run under ThreadSanitizer. */
#include "stats/count/epochs.h"
#include "stats/count/tasks.h"
#include "stats/sites/tree.h"
#include "tests/unit/made_up_heap.h"

#include <pthread.h>

enum {
    LANES = 4,
    THREADS_PER_LANE = 150,
    CALLS = 400,
    SLOTS = 512,
    SITES = 8,
    SMALL_BYTES = 100,
    LARGE_BYTES = 9000
};

static struct record *record;
static struct call_tree tree;
static uint64_t slots[SLOTS]; /* each a packed block, or 0 */
static int64_t lanes_running = LANES;

/* Takes whatever block another thread left in the slot. */
static void swap_into(struct arena *arena, int slot, struct block block)
{
    uint64_t old = shared_swap(&slots[slot], (uint64_t)block.origin << 32 | block.size);
    if (old)
        release(arena, (struct block){(uint32_t)old, (uint32_t)(old >> 32)});
}

static void live_one_thread(GRand *random)
{
    struct arena *arena = new_thread(record, "unnamed");
    struct task_figures figures;
    for (int call = 0; call < CALLS; call++) {
        if (call == 10)
            arena_rename(arena, "worker");
        if (call == 100)
            scope_begin_phase(fresh(arena), "busy");
        if (call == 200)
            scope_begin_tag(fresh(arena), "rows");
        if (call == 300)
            task_begin(fresh(arena), "request");
        if (call == 350)
            task_end(fresh(arena), &figures);
        shared_add(&made_up_ns, 1000);
        struct birth_site site = {.stack =
                                      call_tree_extend(&tree, EMPTY_STACK, NULL, call % SITES)};
        swap_into(arena, g_rand_int_range(random, 0, SLOTS),
                  allocate_at(arena, site, call % 50 ? SMALL_BYTES : LARGE_BYTES));
    }
    end_thread(arena);
}

static void *run_lane(void *seed)
{
    GRand *random = g_rand_new_with_seed((guint32)(uintptr_t)seed);
    for (int i = 0; i < THREADS_PER_LANE; i++)
        live_one_thread(random);
    g_rand_free(random);
    shared_add(&lanes_running, -1);
    return NULL;
}

static void read_until_done(void)
{
    int64_t allocations = 0;
    while (shared_read(&lanes_running) > 0) {
        record_lock(record);
        epoch_close(record, "", read_made_up_clock());
        record_unlock(record);
        const struct totals *totals = &profile_of(record)->totals;
        ck_assert_int_ge(totals->live_bytes, 0);
        ck_assert_int_le(totals->live_bytes, totals->peak_bytes + totals->peak_error_bytes);
        ck_assert_int_ge(totals->allocations, allocations);
        allocations = totals->allocations - SLOTS;
    }
}

/* With few origins, threads must share them by name. */
static const struct world {
    bool exact_peak;
    uint32_t origin_room;
} worlds[] = {{false, MAX_ORIGINS}, {true, MAX_ORIGINS}, {false, 512}};

static void assert_sites_are_exact(const struct process *process)
{
    int64_t allocations[SITES] = {0};
    int64_t live_bytes = 0;
    FOR_EACH (row, process->sites.rows) {
        ck_assert(row->node >= 0 && row->node < SITES);
        allocations[row->node] += row->cost.allocations;
        live_bytes += row->cost.live_bytes;
    }
    for (int i = 0; i < SITES; i++)
        ck_assert_int_eq(allocations[i], process->totals.allocations / SITES);
    ck_assert_int_eq(live_bytes, process->totals.live_bytes);
}

TEST_EACH(threads_that_come_go_and_trade_blocks_are_counted_exactly, worlds)
{
    pthread_t lanes[LANES];
    record = tree.record = new_record_with(worlds[_i].origin_room);
    record->header->identity.stacks_mode = STACKS_SAMPLED;
    record->exact_peak = worlds[_i].exact_peak;
    for (uintptr_t i = 0; i < LANES; i++)
        ck_assert_int_eq(pthread_create(&lanes[i], NULL, run_lane, (void *)i), 0);
    read_until_done();
    for (int i = 0; i < LANES; i++)
        pthread_join(lanes[i], NULL);

    int64_t held_bytes = 0;
    for (int i = 0; i < SLOTS; i++)
        held_bytes += (uint32_t)slots[i];
    const struct process *process = profile_of(record);
    int64_t threads = LANES * THREADS_PER_LANE;
    ck_assert_int_eq(process->totals.allocations, threads * CALLS);
    ck_assert_int_eq(process->totals.allocated_bytes,
                     threads * (CALLS / 50) * (LARGE_BYTES + 49 * SMALL_BYTES));
    ck_assert_int_eq(process->totals.live_bytes, held_bytes);
    ck_assert_int_eq(footprint_level(record).bytes, held_bytes);
    ck_assert_int_eq(NAMED(process->arenas, "worker")->threads, threads);
    ck_assert_int_eq(NAMED(process->tags, "rows")->cost.allocations, threads * (CALLS - 200));
    ck_assert_int_eq(NAMED(process->tasks, "request")->figures.allocations, threads * 50);
    assert_sites_are_exact(process);
    if (record->exact_peak)
        ck_assert_int_eq(process->totals.peak_error_bytes, 0);
}
