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
