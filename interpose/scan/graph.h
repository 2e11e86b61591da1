/* The live blocks in order of address, and the search from a word to all that it leads to.
 *
 * It takes 20 bytes for each block, 16 for each KiB over which blocks lie close together, and time
 * in proportion to the blocks and their bytes.
 */
#pragma once

#include "interpose/scan/space.h"

enum fate {
    UNREACHED,
    REACHABLE,
    LOST_DIRECTLY, /* no lost block leads to it, or it is the first of a lost cycle */
    LOST_INDIRECTLY,
    CREDITED, /* to its site, after being lost */
};

#define MAX_BLOCK_BYTES ((UINT64_C(1) << 56) - 1)

struct block {
    uintptr_t start;
    uint64_t size : 56;
    uint64_t fate : 3;
    uint64_t counted : 1; /* the program's, not one that heaptally caused */
    uint64_t plain : 1;   /* a load from it cannot fault */
};

/* Blocks of the fate `from` are marked with `to`, and read in turn. */
struct search {
    enum fate from;
    enum fate to;
    void (*visit)(void *context, struct block *block); /* first, for each pointer into any block */
    void *context;
};

struct graph {
    struct space *space;
    LIST(struct block) blocks;
    LIST(struct region) regions; /* the index of `blocks` */
    LIST(uint32_t) waiting;      /* blocks that are marked, and not yet read */
    struct range bounds;         /* of all blocks */
    uintptr_t address_mask;      /* the other bits of a pointer may hold a tag */
    bool takes_unaligned;        /* pointers, if they are to a block's start */
    const struct block *reading; /* the latest whose contents were searched */
    struct range libc;           /* whose allocator's lists are no roots; or empty */
    int64_t scanned_bytes;
    struct page_map page_cache;
    bool missed_shared_pages; /* some that may hold data could not be told from unused ones */

    struct search search;
};

/* False without memory. If other threads run, every read is checked. */
bool graph_build(struct graph *graph, struct space *space, bool others_run,
                 struct scratch *scratch);

static inline void graph_add_waiting(struct graph *graph, const struct block *block)
{
    graph->waiting.rows[graph->waiting.count++] = (uint32_t)(block - graph->blocks.rows);
}

/* NULL if none waits. */
static inline const struct block *graph_take_waiting(struct graph *graph)
{
    return graph->waiting.count ? &graph->blocks.rows[graph->waiting.rows[--graph->waiting.count]]
                                : NULL;
}

/* These mark all that can be reached from some words, from memory that need not be readable, or
 * from a block's contents. The first two return how many of their own bytes they read. */
int64_t graph_search_words(struct graph *graph, const void *words, size_t bytes);
int64_t graph_search_memory(struct graph *graph, struct range memory);
void graph_search_block(struct graph *graph, const struct block *block);
