/* Walking and filling GLib's arrays. */
#pragma once

#include "stats/basics.h"

#include <glib.h>

// NOLINTBEGIN(bugprone-macro-parentheses): types and declared names take none
/* `item` points to each element of a GArray, which may be NULL. */
#define FOR_EACH_ITEM(type, item, array)                      \
    for (type *item = (array) ? (type *)(array)->data : NULL; \
         item && item < (type *)(array)->data + (array)->len; item++)

/* `item` is each pointer of a GPtrArray. */
#define FOR_EACH_POINTER(type, item, array)                                                      \
    for (type **item##_at = (type **)(array)->pdata, *item;                                      \
         item##_at && (void **)item##_at < (array)->pdata + (array)->len && (item = *item##_at); \
         item##_at++)
// NOLINTEND(bugprone-macro-parentheses)

/* Whether a condition holds for some row of a LIST. */
#define ANY(row, list, condition)         \
    __extension__({                       \
        bool found = false;               \
        FOR_EACH (row, list)              \
            found = found || (condition); \
        found;                            \
    })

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
