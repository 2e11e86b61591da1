/* Finds a table's rows by a hash of their key. It lives in private memory and never grows: rows are
 * only added, under the record's lock, and lookups need no lock. */
#pragma once

#include "stats/hash.h"

/* A slot holds a row plus one, or 0. There are more slots than there can be rows. */
struct row_index {
    uint16_t *slots;
    uint32_t slot_mask;
};

/* The slot to look at on the given attempt. An empty one ends the search, and takes the new row. */
static inline uint16_t *index_probe(struct row_index index, uint64_t key, uint32_t attempt)
{
    return &index.slots[(hash_bits(key, 16) + attempt) & index.slot_mask];
}

#define INDEX_OVER(array) ((struct row_index){array, COUNT_OF(array) - 1})
