#include "stats/host/number_map.h"
#include "tests/support/test.h"

#include <pthread.h>

enum { KEYS = 200000 };

static struct number_map map;

TEST(later_value_replaces_the_earlier)
{
    ck_assert_uint_eq(map_get(&map, 7), 0);
    ck_assert(map_put(&map, 7, 1) && map_put(&map, 7, 2));
    ck_assert_uint_eq(map_get(&map, 7), 2);
    ck_assert_uint_eq(map_get(&map, 8), 0);
    ck_assert_uint_eq(map.count, 1);
}

static void *fill(void *unused)
{
    for (uint64_t key = 1; key <= KEYS; key++)
        map_put(&map, key, 3 * key);
    return unused;
}

TEST(reader_finds_every_known_key_while_the_map_grows)
{
    pthread_t writer;
    size_t wrong = 0;
    map_put(&map, 1, 3);
    ck_assert_int_eq(pthread_create(&writer, NULL, fill, NULL), 0);
    while (!map_get(&map, KEYS))
        wrong += map_get(&map, 1) != 3;
    pthread_join(writer, NULL);
    for (uint64_t key = 1; key <= KEYS; key++)
        wrong += map_get(&map, key) != 3 * key;
    ck_assert_uint_eq(wrong, 0);
}

static void add_value(void *sum, uint64_t key, uint64_t value)
{
    *(uint64_t *)sum += key * value;
}

static const uint64_t key_counts[] = {10, KEYS};

TEST_EACH(private_map_is_visited_whole_and_starts_again_empty, key_counts)
{
    uint64_t keys = key_counts[_i];
    map.is_private = true;
    for (int round = 0; round < 3; round++) {
        uint64_t sum = 0;
        for (uint64_t key = 1; key <= keys; key++)
            map_put(&map, key, 2);
        map_visit(&map, add_value, &sum);
        ck_assert_uint_eq(sum, keys * (keys + 1));
        (round ? map_release : map_clear)(&map);
        ck_assert_uint_eq(map.count + map_get(&map, keys), 0);
    }
}
