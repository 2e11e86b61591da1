/* Where the private jemalloc's pages come from.
 *
 * By itself it either never gives address space back, or has a mapping for each slab. So it takes
 * runs of pages from chunks here, and a chunk is unmapped once all of it has come back.
 */
#pragma once

#include "interpose/platform/range.h"

/* The size and alignment of a chunk, and the unit of jemalloc's metadata. */
enum { CHUNK_BYTES = 2 * MIB };

/* Zeroed pages, or NULL. If it must map more, it asks `may_grow` first, unless that is NULL. */
void *jemalloc_pages_take(size_t bytes, size_t page_bytes, size_t alignment,
                          bool (*may_grow)(void));

/* Whether just those pages were free. They are then taken. */
bool jemalloc_pages_take_at(struct range pages);

void jemalloc_pages_give_back(struct range pages);

/* Whole chunks, which stay mapped. NULL without memory. */
void *jemalloc_pages_take_for_metadata(size_t bytes);

/* The rest take no lock, so their view may be a moment old. */

/* Whether the address is in a chunk for blocks. */
bool jemalloc_owns(const void *address);

struct chunk_totals {
    int64_t mapped_bytes;     /* metadata too */
    int64_t held_bytes;       /* that jemalloc has now, for blocks */
    int64_t ever_taken_bytes; /* of those */
};

struct chunk_totals jemalloc_pages_totals(void);

/* The end of a chunk, past its last page in use, passes as metadata. */
void jemalloc_pages_visit(void (*visit)(void *context, struct range memory, bool is_metadata),
                          void *context);

/* Around a fork. */
void jemalloc_pages_lock(void);
void jemalloc_pages_unlock(void);
