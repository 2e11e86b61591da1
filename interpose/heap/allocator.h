/* The allocator behind the shim: the private jemalloc, or the one that the program would have used.
 *
 * Requests carry the flags of jemalloc's mallocx, which can say all that any entry point can.
 */
#pragma once

#include "interpose/heap/stamp_table.h"
#include "stats/host/mappings.h"

#include <malloc.h>

enum {
    ALIGNMENT_LOG_BITS = 0x3f,
    ZEROED = 0x40,
    /* The rest name the program's own arenas and caches, or another libc's heap. */
    PORTABLE_FLAGS = ALIGNMENT_LOG_BITS | ZEROED,
};

/* `alignment` is a power of two. */
static inline int aligned_to(size_t alignment)
{
    return alignment <= 16 ? 0 : __builtin_ctzl(alignment);
}

static inline size_t alignment_in(int flags)
{
    return (size_t)1 << (flags & ALIGNMENT_LOG_BITS);
}

/* How blocks lie in a page, which decides how much room their stamps need. */
enum page_use {
    ANY_BLOCKS,      /* as far apart as their requests, which are raised to 16 bytes */
    BLOCKS_32_APART, /* however small */
    BLOCKS_OF_ONE_SIZE,
    BLOCKS_IN_SLABS, /* of one size, and side by side */
};

struct memory_survey;

enum fork_step { BEFORE_FORK, IN_PARENT, IN_CHILD };

/* All that heaptally knows of one allocator. No other code asks which one it is. */
struct allocator {
    const char *name;

    /* These two return NULL on failure, with errno as it may be. */
    void *(*allocate)(size_t size, int flags);
    void *(*resize)(void *block, size_t usable_bytes, size_t size, int flags);
    void (*release)(void *block, int flags);
    size_t (*usable_bytes)(void *block, size_t size);
    struct mallinfo2 (*describe)(void);
    int (*trim)(size_t padding);

    /* The least that it sets aside for a request. It is not asked: it may be locked. */
    size_t (*least_usable_bytes)(size_t size);
    size_t header_bytes; /* before each block, where its lists of free ones point */
    enum page_use page_use;
    size_t slab_page_bytes; /* a slab is the fewest of these that its blocks fill exactly */

    bool is_cached;  /* its classes are those of size_class.h, and cache.h stands in front of it */
    bool is_library; /* the program brought it, and it may itself stand on glibc's */
    bool shows_all_memory; /* to `survey`; else some of it looks like the program's */
    bool is_the_systems;   /* it shares sbrk with the program, and maps memory unseen */
    bool keeps_pages; /* the program has told it not to trim, or not to map blocks by themselves */
    bool has_older_blocks;  /* from before counting began; once resized, they count as new */
    bool has_native_blocks; /* beside its own; is_the_systems and shows_all_memory then speak of
                               those too */

    /* The rest may be NULL. */

    /* With this, every block of its own is stamped, and any other pointer is the native one's. */
    bool (*owns)(const void *block);
    const struct allocator *native;
    /* Leaves new blocks to the native one, from now on. */
    void (*give_way)(void);
    /* Now and then after a free of so many bytes, so that an idle program keeps little. */
    void (*give_back_spare)(size_t freed_bytes, bool empties_cache);
    void (*survey)(const struct memory_survey *survey);
    void (*before_thread_ends)(void);
    /* A fork that runs no handlers has only the last step. */
    void (*around_fork)(enum fork_step step);
};

/* The one in use. */
INTERNAL extern struct allocator allocator;

/* The one that gave this block. */
static inline const struct allocator *allocator_of(const void *block)
{
    return allocator.has_native_blocks && !allocator.owns(block) ? allocator.native : &allocator;
}

/* The kind of page that a new block must be in. */
static inline size_t page_kind_for(const void *block, size_t usable_bytes)
{
    enum page_use page_use = allocator_of(block)->page_use;
    if (page_use == BLOCKS_32_APART)
        return PAGE_BY_32;
    /* Blocks of a size that is no multiple of a granule cannot all start at one. */
    if (page_use == ANY_BLOCKS || (usable_bytes | (uintptr_t)block) % GRANULE_BYTES != 0)
        return PAGE_BY_16;
    if (page_use == BLOCKS_IN_SLABS) {
        if (usable_bytes > SMALL_MAX_BYTES)
            return PAGE_OF_LARGE;
        if (small_class_bytes[small_class_of(usable_bytes)] == usable_bytes)
            return small_class_of(usable_bytes);
    }
    return usable_bytes < 2 * GRANULE_BYTES ? PAGE_BY_16 : PAGE_BY_32;
}

/* How an allocator points out its memory, without a lock. */
struct memory_survey {
    void (*claim)(void *context, struct range memory, bool is_metadata);
    /* False for a page that was never used, since reading it would make it look resident. */
    bool (*peek)(void *context, void *copy, uintptr_t address, size_t bytes);
    void *context;
    mapping_list mappings;
};
