/* Walking and filling GLib's arrays. */
#pragma once

#include "stats/sort.h"

#include <glib.h>

/* `item` points to each element of a GArray, which may be NULL. */
#define FOR_EACH_ITEM(type, item, array)                      \
    for (type *item = (array) ? (type *)(array)->data : NULL; \
         item && item < (type *)(array)->data + (array)->len; item++)

/* `item` is each pointer of a GPtrArray. */
#define FOR_EACH_POINTER(type, item, array)                                                      \
    for (type **item##_at = (type **)(array)->pdata, *item;                                      \
         item##_at && (void **)item##_at < (array)->pdata + (array)->len && (item = *item##_at); \
         item##_at++)

/* Whether a condition holds for some row of a LIST. */
#define ANY(row, list, condition)         \
    __extension__({                       \
        bool found = false;               \
        FOR_EACH (row, list)              \
            found = found || (condition); \
        found;                            \
    })

enum direction { SMALLEST_FIRST = -1, LARGEST_FIRST = 1 };

/* A stable sort by an int64_t member, of a GArray's elements or of what a GPtrArray points to. */
#define SORT_ITEMS(array, type, member, direction) \
    g_array_sort_with_data(array, by_member,       \
                           &(struct sort_key){offsetof(type, member), direction, false})
#define SORT_POINTERS(array, type, member, direction) \
    g_ptr_array_sort_with_data(array, by_member,      \
                               &(struct sort_key){offsetof(type, member), direction, true})

struct sort_key {
    size_t offset;
    enum direction direction;
    bool of_pointers;
};

static inline int by_member(const void *a, const void *b, void *data)
{
    const struct sort_key *key = data;
    const char *first = key->of_pointers ? *(char *const *)a : a;
    const char *second = key->of_pointers ? *(char *const *)b : b;
    return key->direction * descending(*(const int64_t *)(first + key->offset),
                                       *(const int64_t *)(second + key->offset));
}

/* Finds the row with this key, or adds a zeroed one of `row_bytes` to `rows`, which so stay in the
 * order in which they were first seen. `by_key` hashes directly. */
static inline void *row_with_key(GHashTable *by_key, GPtrArray *rows, uint64_t key,
                                 size_t row_bytes)
{
    void *row = g_hash_table_lookup(by_key, GSIZE_TO_POINTER(key));
    if (!row) {
        row = g_malloc0(row_bytes);
        g_hash_table_insert(by_key, GSIZE_TO_POINTER(key), row);
        g_ptr_array_add(rows, row);
    }
    return row;
}

/* A key for two numbers of 32 bits. A table hashes only the low half, so both must show there. */
static inline void *key_of_pair(uint32_t first, uint32_t second)
{
    return GSIZE_TO_POINTER((uint64_t)first << 32 |
                            (uint32_t)(second + first * UINT32_C(0x9e3779b1)));
}

/* Numbers keys from 1, in the order in which they are seen. Returns whether this one is new. */
static inline bool take_id(GHashTable *ids, uint64_t key, int64_t *id)
{
    *id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, GSIZE_TO_POINTER(key)));
    if (*id)
        return false;
    *id = g_hash_table_size(ids) + 1;
    return g_hash_table_insert(ids, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(*id));
}
