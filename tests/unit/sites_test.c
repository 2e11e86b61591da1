#include "stats/read/collect.h"
#include "stats/read/collection.h"
#include "stats/sites/births.h"
#include "stats/sites/book.h"
#include "stats/sites/samples.h"
#include "tests/support/test.h"

enum { PHASES = 2 };

static const struct module_row library = {.path = "/lib/libx.so", .build_id = "abcd"};
static struct record *record;
static struct call_tree tree;
static struct site_book book;
static struct scratch scratch;
static struct process process;

static void start(void)
{
    record = tree.record = book.record = record_create(-1, NULL);
    table_append(record, TABLE_ORIGINS);
    for (int i = 0; i < PHASES; i++)
        table_append(record, TABLE_PHASES);
}

static bool collect(void)
{
    static int32_t phase_rows[PHASES] = {0, 1};
    process = (struct process){.duration_ns = SECOND_NS};
    return collect_sites(&(struct collection){
        .copy = record, .scratch = &scratch, .process = &process, .phase_rows = phase_rows});
}

static struct sample allocate(uint32_t stack, uint32_t phase, uint32_t lane, int64_t bytes)
{
    struct sample sample = {.site = site_book_find(&book, stack, phase, lane),
                            .weight = {1, bytes}};
    site_book_allocation(&book, &sample, bytes);
    return sample;
}

static void release(struct sample sample, int64_t bytes, int64_t time_ns)
{
    struct lane lane;
    ck_assert(site_book_lane(&book, 0, &lane));
    site_book_free(&book, &lane, &sample, (struct death){.block_bytes = bytes, .time_ns = time_ns});
}

static uint32_t call(uint32_t caller, int64_t offset)
{
    return call_tree_extend(&tree, caller, &library, offset);
}

TEST(stacks_share_their_callers_and_a_reloaded_library_keeps_its_row)
{
    struct module_row reloaded = library;
    start();
    uint32_t main = call(EMPTY_STACK, 10);
    uint32_t inner = call(call(main, 20), 20);
    ck_assert_uint_eq(call_tree_extend(&tree, call(main, 20), &reloaded, 20), inner);
    call_tree_extend(&tree, main, NULL, 0);
    ck_assert(collect());
    ck_assert_uint_eq(process.sites.modules.count, 1);
    ck_assert_uint_eq(process.sites.locations.count, 3);
    ck_assert_uint_eq(process.sites.nodes.count, 4);
    ck_assert_int_eq(process.sites.nodes.rows[0].caller, NO_NODE);
    ck_assert_int_eq(process.sites.locations.rows[2].module, NO_MODULE);
}

TEST(lanes_merge_and_phases_stay_apart)
{
    start();
    uint32_t stack = call(EMPTY_STACK, 10);
    allocate(stack, 0, 0, 100);
    allocate(stack, 1, 0, 20);
    allocate(stack, 0, SITE_LANES - 1, 3);
    ck_assert(collect());
    ck_assert_uint_eq(process.sites.rows.count, 2);
    ck_assert_int_eq(process.sites.rows.rows[0].cost.live_bytes, 103);
    ck_assert_int_eq(process.sites.rows.rows[1].cost.live_bytes, 20);
}

TEST(site_remembers_what_it_held_at_the_latest_peak)
{
    start();
    struct sample freed_later = allocate(call(EMPTY_STACK, 1), 0, 0, 100);
    allocate(call(EMPTY_STACK, 2), 0, 0, 20);
    record->header->peak_number++;
    release(freed_later, 100, 0);
    allocate(call(EMPTY_STACK, 3), 0, 0, 3);
    ck_assert(collect());
    ck_assert_int_eq(process.sites.rows.rows[0].cost.at_peak_bytes, 100);
    ck_assert_int_eq(process.sites.rows.rows[1].cost.at_peak_bytes, 20);
    ck_assert_int_eq(process.sites.rows.rows[2].cost.at_peak_bytes, 0);
}

TEST(freed_sample_leaves_its_error_at_the_peak_but_not_in_what_is_live)
{
    start();
    struct sample sample = {.site = site_book_find(&book, call(EMPTY_STACK, 1), 0, 0),
                            .weight = {.blocks = 3, .bytes = 6400}};
    site_book_allocation(&book, &sample, 2304);
    record->header->peak_number++;
    release(sample, 2304, 0);
    ck_assert(collect());
    ck_assert_int_eq(process.sites.rows.rows[0].at_peak_bytes_error, 80 * 64);
    ck_assert_int_eq(process.sites.rows.rows[0].live_bytes_error, 0);
}

TEST(ages_fall_into_powers_of_ten)
{
    start();
    uint32_t stack = call(EMPTY_STACK, 1);
    release(allocate(stack, 0, 0, 1), 1, MILLISECOND_NS);
    release(allocate(stack, 0, 0, 20), 20, MILLISECOND_NS + 1);
    struct samples samples = {.record = record};
    struct sample live = allocate(stack, 0, 0, 300);
    ck_assert(samples_put(&samples, 16, &live) && collect());
    ck_assert_int_eq(process.sites.rows.rows[0].short_lived_bytes, 1);
    ck_assert_uint_eq(process.lifetimes.count, 6);
    ck_assert_int_eq(process.lifetimes.rows[2].max_ns, MILLISECOND_NS);
    ck_assert_int_eq(process.lifetimes.rows[2].freed_bytes, 1);
    ck_assert_int_eq(process.lifetimes.rows[3].freed_bytes, 20);
    ck_assert_int_eq(process.lifetimes.rows[5].live_bytes, 300);
}

TEST(stacks_past_the_limit_spill_into_other_and_say_so)
{
    enum { STACKS = MAX_SITES / SITE_LANES + 100 };
    start();
    for (int64_t offset = 1; offset <= STACKS; offset++)
        for (uint32_t lane = 0; lane < SITE_LANES; lane++)
            allocate(call(EMPTY_STACK, offset), 1, lane, 1);
    allocate(call(SPILLED_STACK, 1), 1, 0, 1);
    ck_assert(collect());
    int64_t bytes = 0;
    FOR_EACH (row, process.sites.rows)
        bytes += row->cost.live_bytes;
    const struct site_row *other = &process.sites.rows.rows[process.sites.rows.count - 1];
    ck_assert_int_eq(bytes, STACKS * SITE_LANES + 1);
    ck_assert_int_eq(other->node, NO_NODE);
    ck_assert_int_eq(other->phase, 1);
    ck_assert_int_eq(record->header->shortfalls[SHORTFALL_SITES_SPILLED], other->cost.allocations);
}

static const struct damage {
    enum table_id table;
    size_t offset;
    uint32_t value;
} damages[] = {
    {TABLE_LOCATIONS, offsetof(struct stored_location, module), 2},
    {TABLE_NODES, offsetof(struct stored_node, location), 1},
    {TABLE_NODES, offsetof(struct stored_node, caller), 1},
    {TABLE_SITES, offsetof(struct stored_site, node), 2},
    {TABLE_SITES, offsetof(struct stored_site, allocated.bytes) + sizeof(uint32_t), INT32_MAX},
};

TEST_EACH(damaged_tables_are_refused, damages)
{
    start();
    allocate(call(EMPTY_STACK, 1), 0, 0, 100);
    ck_assert(collect());
    char *row = table_row(record, damages[_i].table, 0);
    memcpy(row + damages[_i].offset, &damages[_i].value, sizeof damages[_i].value);
    ck_assert(!collect());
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
            samples_put(&samples, 16 * i, &(struct sample){.site = i});
        for (uint32_t i = 1; i <= BLOCKS; i++)
            right += samples_take(&samples, 16 * i, &sample) && sample.site == i;
    }
    ck_assert_uint_eq(right, 2 * BLOCKS);
    ck_assert(!samples_take(&samples, 16, &sample));
    ck_assert_uint_eq(table_rows(record, TABLE_SAMPLES), BLOCKS);
}

TEST(neighbouring_blocks_of_any_sizes_keep_their_own_births)
{
    enum { BLOCKS = 20000 };
    static struct births births;
    uint32_t right = 0;
    for (int reading = 0; reading < 2; reading++) {
        uintptr_t address = 4096;
        for (uint32_t i = 0; i < BLOCKS; i++) {
            size_t size = i * 7919 % (1U << i / 1000);
            struct sample sample = {.site = i, .born_ns = (int64_t)i << 30};
            if (!reading)
                births_put(&births, address, size, &sample);
            else if (births_get(&births, address, size, size, &sample))
                right += sample.site == i && sample.born_ns == (int64_t)i << 30;
            address += round_up(size ? size : 1, 16);
        }
    }
    ck_assert_uint_eq(right, BLOCKS);
}
