/* The call sites of a record whose stacks and samples are made up. */
#include "stats/sites/lifetimes.h"
#include "stats/sites/shares.h"
#include "stats/sites/tree.h"
#include "tests/unit/made_up_heap.h"

enum { ORIGINS = 1024, NEAR = 4 };

static const struct module_row library = {.path = "/lib/libx.so", .build_id = "abcd"};
static struct record *record;
static struct arena *thread;
static struct call_tree tree;
static struct shares shares;

static void start(void)
{
    record = tree.record = shares.samples.record = new_record_with(ORIGINS);
    record->header->identity.stacks_mode = STACKS_SAMPLED;
    record->header->sample_bytes = 1000;
    thread = keep(new_thread(record, "main"));
}

static uint32_t call(uint32_t caller, int64_t offset)
{
    return call_tree_extend(&tree, caller, &library, offset);
}

static struct birth_site whole(uint32_t stack)
{
    return (struct birth_site){.stack = stack};
}

static struct site_row row_of(uint32_t stack, const char *phase)
{
    const struct process *process = profile_of(record);
    FOR_EACH (row, process->sites.rows)
        if (row->node + 1 == stack && strcmp(process->phases.rows[row->phase].name, phase) == 0)
            return *row;
    ck_abort_msg("no row has stack %u in phase %s", stack, phase);
}

TEST(stacks_share_their_callers_and_a_reloaded_library_keeps_its_row)
{
    struct module_row reloaded = library;
    start();
    uint32_t main = call(EMPTY_STACK, 10);
    uint32_t inner = call(call(main, 20), 20);
    ck_assert_uint_eq(call_tree_extend(&tree, call(main, 20), &reloaded, 20), inner);
    call_tree_extend(&tree, main, NULL, 0);
    const struct call_sites *sites = &profile_of(record)->sites;
    ck_assert_uint_eq(sites->modules.count, 1);
    ck_assert_uint_eq(sites->locations.count, 3);
    ck_assert_uint_eq(sites->nodes.count, 4);
    ck_assert_int_eq(sites->nodes.rows[0].caller, NO_NODE);
    ck_assert_int_eq(sites->locations.rows[2].module, NO_MODULE);
}

TEST(threads_tags_and_sizes_merge_and_phases_stay_apart)
{
    start();
    uint32_t stack = call(EMPTY_STACK, 10);
    allocate_at(thread, whole(stack), 100);
    allocate_at(keep(new_thread(record, "other")), whole(stack), 3);
    scope_begin_tag(fresh(thread), "rows");
    allocate_at(thread, whole(stack), 50000);
    scope_begin_phase(fresh(thread), "load");
    allocate_at(thread, whole(stack), 20);
    ck_assert_uint_eq(profile_of(record)->sites.rows.count, 2);
    ck_assert_int_eq(row_of(stack, "main").cost.live_bytes, 50103);
    ck_assert_int_eq(row_of(stack, "load").cost.live_bytes, 20);
}

TEST(site_remembers_what_it_held_at_the_latest_peak)
{
    start();
    uint32_t stacks[] = {call(EMPTY_STACK, 1), call(EMPTY_STACK, 2), call(EMPTY_STACK, 3)};
    struct block freed_later = allocate_at(thread, whole(stacks[0]), 100);
    allocate_at(thread, whole(stacks[1]), 20);
    release(thread, freed_later);
    allocate_at(thread, whole(stacks[2]), 3);
    ck_assert_int_eq(row_of(stacks[0], "main").cost.at_peak_bytes, 100);
    ck_assert_int_eq(row_of(stacks[1], "main").cost.at_peak_bytes, 20);
    ck_assert_int_eq(row_of(stacks[2], "main").cost.at_peak_bytes, 0);
}

TEST(site_keeps_its_figures_when_its_origins_are_swept)
{
    enum { THREADS = 4 * ORIGINS };
    start();
    uint32_t stack = call(EMPTY_STACK, 1);
    for (size_t i = 0; i < THREADS; i++) {
        struct arena *worker = new_thread(record, "worker");
        struct block block = allocate_at(worker, whole(stack), i ? 10 : 90000);
        end_thread(worker);
        release(thread, block);
    }
    struct cost cost = row_of(stack, "main").cost;
    const struct cost expected = {THREADS, 90000 + 10 * (THREADS - 1), 0, 0, 90000};
    ck_assert_mem_eq(&cost, &expected, sizeof cost);
    ck_assert_uint_eq(profile_of(record)->warnings.count, 0);
}

/* Ten blocks of 100 bytes, of which one is sampled. */
static struct sample allocate_ten(uint32_t site_stack, uint32_t stack, struct block blocks[10])
{
    static uintptr_t address;
    struct sample sample = {.weight = {10, 1000}};
    struct sampled_block sampled = {address += 16, 100, site_stack, stack, thread->place.phase};
    ck_assert(shares_add(&shares, &sampled, &sample));
    for (int i = 0; i < 10; i++)
        blocks[i] = allocate_at(thread, (struct birth_site){site_stack, NEAR, SMALL}, 100);
    return sample;
}

TEST(samples_share_a_site_among_its_stacks)
{
    struct block blocks[10];
    start();
    uint32_t first = call(call(EMPTY_STACK, 1), 9);
    uint32_t second = call(call(EMPTY_STACK, 2), 9);
    for (int i = 0; i < 4; i++)
        allocate_ten(first, i ? second : first, blocks);
    ck_assert_int_eq(row_of(first, "main").cost.live_bytes, 1000);
    ck_assert_int_eq(row_of(second, "main").cost.live_bytes, 3000);
    ck_assert_int_eq(row_of(second, "main").exact_frames, NEAR);
    ck_assert_int_gt(row_of(second, "main").live_bytes_error, 0);
}

TEST(freed_share_leaves_its_error_at_the_peak_but_not_in_what_is_live)
{
    struct block blocks[2][10];
    start();
    uint32_t first = call(call(EMPTY_STACK, 1), 9);
    uint32_t second = call(call(EMPTY_STACK, 2), 9);
    struct sample samples[] = {allocate_ten(first, first, blocks[0]),
                               allocate_ten(first, second, blocks[1])};
    for (int i = 0; i < 20; i++)
        release(thread, blocks[i / 10][i % 10]);
    shares_add_free(&shares, &samples[0], (struct death){.size = 100});
    shares_add_free(&shares, &samples[1], (struct death){.size = 100, .is_short_lived = true});
    struct site_row row = row_of(second, "main");
    ck_assert_int_eq(row.cost.at_peak_bytes, 1000);
    ck_assert_int_gt(row.at_peak_bytes_error, 0);
    ck_assert_int_eq(row.live_bytes_error, 0);
    ck_assert_int_eq(row.short_lived_bytes, 1000);
    ck_assert_int_eq(row_of(first, "main").short_lived_bytes, 0);
}

TEST(ages_fall_into_powers_of_ten)
{
    start();
    thread->stored->counts.freed_by_age[lifetime_bucket_of(MILLISECOND_NS)].bytes = 1;
    thread->stored->counts.freed_by_age[lifetime_bucket_of(MILLISECOND_NS + 1)].bytes = 20;
    ck_assert(samples_put(&shares.samples, 16, &(struct sample){.weight = {1, 300}}));
    made_up_ns = SECOND_NS;
    const struct process *process = profile_of(record);
    ck_assert_uint_eq(process->lifetimes.count, 6);
    ck_assert_int_eq(process->lifetimes.rows[2].max_ns, MILLISECOND_NS);
    ck_assert_int_eq(process->lifetimes.rows[2].freed_bytes, 1);
    ck_assert_int_eq(process->lifetimes.rows[3].freed_bytes, 20);
    ck_assert_int_eq(process->lifetimes.rows[5].live_bytes, 300);
}

TEST(stacks_past_the_limit_spill_into_other_and_say_so)
{
    enum { STACKS = 2 * ORIGINS };
    start();
    for (int64_t offset = 1; offset <= STACKS; offset++)
        allocate_at(thread, whole(call(EMPTY_STACK, offset)), 1);
    int64_t spilled = row_of(EMPTY_STACK, "main").cost.live_bytes;
    ck_assert_int_eq((int64_t)profile_of(record)->sites.rows.count - 1 + spilled, STACKS);
    ck_assert_int_eq(record->header->shortfalls[SHORTFALL_SITES_SPILLED], spilled);
    ck_assert_int_lt(spilled, STACKS - ORIGINS * 7 / 8);
}

static const struct damage {
    enum table_id table;
    size_t offset;
    uint32_t value;
} damages[] = {
    {TABLE_LOCATIONS, offsetof(struct stored_location, module), 2},
    {TABLE_NODES, offsetof(struct stored_node, location), 1},
    {TABLE_NODES, offsetof(struct stored_node, caller), 1},
    {TABLE_SHARES, offsetof(struct stored_share, implied.temporaries) + sizeof(uint32_t),
     INT32_MAX},
};

TEST_EACH(damaged_tables_are_refused, damages)
{
    struct block blocks[10];
    struct record *copy;
    struct recovered result;
    start();
    allocate_ten(call(EMPTY_STACK, 1), call(EMPTY_STACK, 1), blocks);
    profile_of(record);
    char *row = table_row(record, damages[_i].table, 0);
    memcpy(row + damages[_i].offset, &damages[_i].value, sizeof damages[_i].value);
    ck_assert_int_eq(record_copy(record, true, &copy), RECORD_OK);
    ck_assert_int_eq(record_collect(copy, 0, (struct memory){0}, &(struct scratch){0}, &result),
                     RECORD_DAMAGED);
}

TEST(samples_are_found_by_address_and_their_rows_are_reused)
{
    enum { BLOCKS = 10000 };
    start();
    struct samples samples = {.record = record};
    struct sample sample;
    uint32_t right = 0;
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 1; i <= BLOCKS; i++)
            samples_put(&samples, 16 * i, &(struct sample){.share = i});
        for (uint32_t i = 1; i <= BLOCKS; i++)
            right += samples_take(&samples, 16 * i, &sample) && sample.share == i;
    }
    ck_assert_uint_eq(right, 2 * BLOCKS);
    ck_assert(!samples_take(&samples, 16, &sample));
    ck_assert_uint_eq(table_rows(record, TABLE_SAMPLES), BLOCKS);
}
