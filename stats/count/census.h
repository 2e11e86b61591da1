/* A census: one pass over all accounts, which sums them by site and phase into the holders.
 * Callers hold the record's lock. The record may be a reader's copy, whose links are not trusted.
 */
#pragma once

#include "stats/count/ledger.h"
#include "stats/record/site_rows.h"

/* In place of the number of a mark. */
#define THE_PRESENT INT64_MAX

/* Returns the sum. With `sets_aside`, each origin and share also keeps its part, as that of the
 * peak.
 */
int64_t census_take(struct record *record, int64_t mark_number, bool sets_aside);

/* Lists at most so many of the largest holders that the latest census found. */
void census_list(struct record *record, int64_t mark_number, uint32_t most,
                 struct stored_moment *moment);

/* How many rows a census visits. Needs no lock. */
static inline int64_t census_rows(const struct record *record)
{
    return (int64_t)table_rows(record, TABLE_ACCOUNTS) + table_rows(record, TABLE_SHARES) +
           table_rows(record, TABLE_HOLDERS);
}

/* Goes chunk by chunk, which is several times quicker than table_row. `break` leaves only a chunk.
 */
#define FOR_EACH_STORED(type, row, record, id)                                                    \
    for (uint32_t chunk_ = 0, rows_ = table_rows(record, id);                                     \
         table_chunk_start(&(record)->tables[id], chunk_) < rows_; chunk_++)                      \
        for (type *row = (void *)(record)->tables[id].chunks[chunk_],                             \
                  *end_ = row +                                                                   \
                          (smaller(table_chunk_start(&(record)->tables[id], chunk_ + 1), rows_) - \
                           table_chunk_start(&(record)->tables[id], chunk_));                     \
             row < end_; row++)

/* The key of a holder in record->holder_links. That of a trend has NO_ROW for its phase. */
static inline uint64_t holder_key(uint32_t stack, uint32_t phase)
{
    return ((uint64_t)phase << 32 | stack) + 1;
}
