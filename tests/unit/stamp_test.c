/* The stamp table and its pool. Nothing reads a block, so the addresses are made up. */
#include "interpose/heap/blocks.h"
#include "interpose/heap/stamp_pool.h"
#include "interpose/heap/stamp_table.h"
#include "tests/support/test.h"

#include <pthread.h>
#include <sys/mman.h>

/* A few pages below the end of a region, and at no multiple of the odd size classes. */
#define HEAP ((uintptr_t)5 * GIB - 2 * PAGE_BYTES)

static struct stamp_place place_for(uintptr_t address, size_t kind)
{
    struct stamp_place place;
    return stamp_find_in_kind((void *)address, kind, &place)
               ? place
               : stamp_table_add_page((void *)address, kind);
}

static void put(uintptr_t address, size_t kind, struct stamp stamp)
{
    struct stamp_place place = place_for(address, kind);
    if (!place.word || *place.word)
        ck_abort_msg("no empty slot for %lx", address);
    stamp_write(place, address, stamp);
}

/* The origin is NO_STAMP if no block starts there. */
static struct stamp get(uintptr_t address)
{
    struct stamp_place place;
    return stamp_find((void *)address, &place) && stamp_is_of(place, address)
               ? stamp_read(*place.word, place, address)
               : (struct stamp){0};
}

static bool are_equal(struct stamp a, struct stamp b)
{
    return a.size == b.size && a.origin == b.origin && a.sampled == b.sampled;
}

struct sum {
    size_t blocks;
    size_t addresses;
    size_t bytes;
};

static void add_block(void *context, uintptr_t address, struct stamp stamp)
{
    struct sum *sum = context;
    *sum = (struct sum){sum->blocks + 1, sum->addresses + address, sum->bytes + stamp.size};
}

static void assert_visited(struct sum expected)
{
    struct sum visited = {0};
    blocks_visit_all(add_block, &visited);
    ck_assert_mem_eq(&visited, &expected, sizeof expected);
}

static struct stamp stamp_number(size_t number, size_t size)
{
    return (struct stamp){size, MAX_ORIGINS - 1 - (uint32_t)number, number % 3 == 0};
}

/* As in jemalloc, a slab starts at a page and ends at the first page that a block ends at. */
TEST_TIMES(blocks_of_a_slab_have_a_slot_each_and_no_other_address_has, 2 * SMALL_CLASSES)
{
    size_t size_class = (size_t)_i / 2;
    size_t spacing = small_class_bytes[size_class];
    size_t blocks = PAGE_BYTES / (spacing & -spacing);
    bool with_births = _i % 2;
    struct sum sum = {0};
    stamp_pool_boot(with_births);
    for (size_t i = 0; i < blocks; i++) {
        struct stamp stamp = stamp_number(i, spacing - i % GRANULE_BYTES);
        put(HEAP + i * spacing, size_class, stamp);
        add_block(&sum, HEAP + i * spacing, stamp);
        if (with_births)
            *stamp_birth_ns(place_for(HEAP + i * spacing, size_class).word) = -(int64_t)i;
    }
    size_t wrong = 0;
    for (size_t offset = 0; offset < blocks * spacing; offset++) {
        size_t i = offset / spacing;
        struct stamp stamp = stamp_number(i, spacing - i % GRANULE_BYTES);
        wrong += !are_equal(get(HEAP + offset), offset % spacing ? (struct stamp){0} : stamp);
        if (with_births && offset % spacing == 0)
            wrong += *stamp_birth_ns(place_for(HEAP + offset, size_class).word) != -(int64_t)i;
    }
    ck_assert_uint_eq(wrong, 0);
    assert_visited(sum);
}

static const struct packing {
    size_t kind;
    size_t least_bytes;
    size_t alignment;
} packings[] = {{PAGE_BY_32, 32, 16}, {PAGE_BY_16, 16, 8}, {PAGE_OF_LARGE, PAGE_BYTES, PAGE_BYTES}};

TEST_EACH(neighbours_of_every_size_keep_their_own_stamps, packings)
{
    const struct packing *packing = &packings[_i];
    struct sum sum = {0};
    size_t wrong = 0;
    stamp_pool_boot(false);
    for (int reading = 0; reading < 2; reading++) {
        uintptr_t address = HEAP;
        for (size_t i = 0; i < 4 * SMALL_MAX_BYTES; i++) {
            struct stamp stamp = stamp_number(i, i % 3 == 2 ? i % 40 : i / 3);
            if (reading) {
                wrong += !are_equal(get(address), stamp) || get(address + 8).origin;
            } else {
                put(address, packing->kind, stamp);
                add_block(&sum, address, stamp);
            }
            address += round_up(higher(stamp.size, packing->least_bytes), packing->alignment);
        }
    }
    ck_assert_uint_eq(wrong, 0);
    assert_visited(sum);
}

/* Alignment can put a request of any size in a larger class. */
TEST(any_size_fits_in_any_class_that_holds_it)
{
    size_t wrong = 0;
    stamp_pool_boot(false);
    for (size_t size_class = 0; size_class < SMALL_CLASSES; size_class++) {
        uintptr_t address = HEAP + size_class * PAGE_BYTES;
        for (size_t size = 0; size <= small_class_bytes[size_class]; size++) {
            put(address, size_class, stamp_number(size, size));
            wrong += !are_equal(get(address), stamp_number(size, size));
            *place_for(address, size_class).word = 0;
        }
    }
    ck_assert_uint_eq(wrong, 0);
    put(HEAP, PAGE_OF_LARGE, stamp_number(1, (size_t)1 << 46));
    ck_assert_uint_eq(get(HEAP).size, (size_t)1 << 46);
}

TEST(page_changes_its_class_only_when_it_is_empty)
{
    stamp_pool_boot(false);
    put(HEAP + 48, small_class_of(48), stamp_number(1, 40));
    ck_assert_ptr_null(place_for(HEAP + 64, small_class_of(64)).word);
    ck_assert_uint_eq(get(HEAP + 48).size, 40);
    *place_for(HEAP + 48, small_class_of(48)).word = 0;
    put(HEAP + 64, small_class_of(64), stamp_number(1, 60));
    assert_visited((struct sum){1, HEAP + 64, 60});
}

TEST(page_keeps_its_class_but_moves_within_a_slab)
{
    stamp_pool_boot(false);
    place_for(HEAP, small_class_of(48));
    put(HEAP + 32, small_class_of(48), stamp_number(1, 40));
    assert_visited((struct sum){1, HEAP + 32, 40});
}

TEST(dropping_pages_spares_their_neighbours)
{
    stamp_pool_boot(false);
    for (uintptr_t page = HEAP; page < HEAP + 4 * PAGE_BYTES; page += PAGE_BYTES)
        put(page, PAGE_BY_32, stamp_number(1, 10));
    stamp_table_drop_pages((struct range){HEAP - 2 * GIB, HEAP});
    stamp_table_drop_pages((struct range){HEAP + PAGE_BYTES, HEAP + 3 * PAGE_BYTES});
    assert_visited((struct sum){2, 2 * HEAP + 3 * PAGE_BYTES, 20});
    stamp_table_drop_pages((struct range){PAGE_BYTES, HEAP + 2 * GIB});
    assert_visited((struct sum){0});
}

TEST(regions_that_share_a_bucket_keep_their_own_stamps)
{
    const uintptr_t apart = (uintptr_t)LEAF_BUCKETS << REGION_BITS;
    stamp_pool_boot(false);
    for (size_t i = 0; i < 3; i++)
        put(HEAP + i * 1024 * apart, PAGE_BY_32, stamp_number(i, 10 + i));
    for (size_t i = 0; i < 3; i++)
        ck_assert(are_equal(get(HEAP + i * 1024 * apart), stamp_number(i, 10 + i)));
    ck_assert_uint_eq(get(HEAP + apart).origin, NO_STAMP);
    ck_assert_uint_eq(get(0).origin, NO_STAMP);
}

TEST(sweep_takes_back_only_the_arrays_with_no_stamp)
{
    stamp_pool_boot(false);
    for (size_t page = 0; page < 1000; page++)
        put(HEAP + page * PAGE_BYTES, PAGE_BY_32, stamp_number(1, 24));
    for (size_t page = 2; page < 1000; page++)
        *place_for(HEAP + page * PAGE_BYTES, PAGE_BY_32).word = 0;
    ck_assert_ptr_nonnull(stamp_table_reserve((void *)(HEAP + 900 * PAGE_BYTES), PAGE_BY_32).word);
    stamp_table_sweep(NULL);
    ck_assert_uint_eq(stamp_pool_used_bytes(), 3 * PAGE_BYTES / 32 * sizeof(stamp_word));
    assert_visited((struct sum){3, 3 * HEAP + 901 * PAGE_BYTES, 48});
}

enum { ARRAYS = 4000 };

static size_t bytes_of_array(size_t number)
{
    return 4 + number * 52 % (PAGE_BYTES - 3);
}

TEST(arrays_are_zeroed_and_share_no_cache_line)
{
    static uint8_t *arrays[ARRAYS];
    static const uint8_t zeros[PAGE_BYTES];
    size_t wrong = 0;
    stamp_pool_boot(false);
    for (size_t turn = 0; turn < 4 * ARRAYS; turn++) {
        size_t i = turn < ARRAYS ? turn : turn * turn % ARRAYS;
        size_t bytes = bytes_of_array(i);
        if (arrays[i]) {
            for (size_t at = 0; at < bytes; at++)
                wrong += arrays[i][at] != (uint8_t)(i | 1);
            stamp_pool_give_back(arrays[i]);
        }
        arrays[i] = stamp_pool_take(bytes);
        wrong += (uintptr_t)arrays[i] % 64 != 0 || memcmp(arrays[i], zeros, bytes) != 0;
        memset(arrays[i], (uint8_t)(i | 1), bytes);
    }
    ck_assert_uint_eq(wrong, 0);
}

TEST(pool_gives_its_pages_back_and_uses_them_again)
{
    static void *arrays[ARRAYS];
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    stamp_pool_boot(false);
    for (int round = 0; round < 3; round++) {
        size_t resident = 0;
        for (size_t i = 0; i < ARRAYS; i++)
            g_hash_table_add(seen, arrays[i] = stamp_pool_take(PAGE_BYTES));
        for (size_t i = 0; i < ARRAYS; i++)
            stamp_pool_give_back(arrays[i]);
        for (size_t i = 0; i < ARRAYS; i++) {
            unsigned char state = 0;
            ck_assert_int_eq(mincore((void *)kernel_page_of((uintptr_t)arrays[i]), 1, &state), 0);
            resident += state & 1;
        }
        /* A chunk's heading keeps a whole page of the kernel's. */
        size_t chunks = ARRAYS * PAGE_BYTES / STAMP_CHUNK_BYTES + 1;
        ck_assert_uint_le(resident, 64 + chunks * (kernel_page_bytes() / PAGE_BYTES - 1));
    }
    ck_assert_uint_eq(g_hash_table_size(seen), ARRAYS);
}

/* The second block of 224 bytes starts where the third of 112 does. */
enum { OLD_BYTES = 224, NEW_BYTES = 112, RENEWED_PAGES = FEWER_IF_EMULATED(20000) };
static size_t awaited_page;

static void *renew_pages(void *unused)
{
    for (size_t page = 1; page <= RENEWED_PAGES; page++) {
        while (shared_read(&awaited_page) < page)
            sched_yield();
        place_for(HEAP + page * PAGE_BYTES, small_class_of(NEW_BYTES));
    }
    return unused;
}

TEST(new_block_finds_its_slot_while_another_thread_renews_the_page)
{
    pthread_t renewer;
    size_t wrong = 0;
    stamp_pool_boot(false);
    ck_assert_int_eq(pthread_create(&renewer, NULL, renew_pages, NULL), 0);
    for (size_t page = 1; page <= RENEWED_PAGES; page++) {
        uintptr_t address = HEAP + page * PAGE_BYTES + OLD_BYTES;
        struct stamp_place place;
        place_for(address, small_class_of(OLD_BYTES));
        shared_write(&awaited_page, page);
        for (int i = 1; !stamp_find_in_kind((void *)address, small_class_of(NEW_BYTES), &place);
             i++)
            if (i % 10000 == 0)
                sched_yield();
        wrong += place.word != place_for(address, small_class_of(NEW_BYTES)).word;
    }
    pthread_join(renewer, NULL);
    ck_assert_uint_eq(wrong, 0);
}

static void *take_array(void *unused)
{
    (void)unused;
    return stamp_pool_take(STAMP_ARRAY_ALIGNMENT);
}

TEST(two_threads_take_their_arrays_from_different_pages)
{
    pthread_t other;
    void *others;
    stamp_pool_boot(false);
    uintptr_t page = (uintptr_t)take_array(NULL) / PAGE_BYTES;
    ck_assert_int_eq(pthread_create(&other, NULL, take_array, NULL), 0);
    pthread_join(other, &others);
    ck_assert_uint_ne((uintptr_t)others / PAGE_BYTES, page);
    ck_assert_uint_eq((uintptr_t)take_array(NULL) / PAGE_BYTES, page);
}
