/* The allocator behind the shim: the private jemalloc, or the one that the program would have used.
 *
 * Requests carry the flags of jemalloc's mallocx, which can say all that any entry point can.
 */
#pragma once

#include "interpose/loader/objects.h"
#include "stats/settings/settings.h"

#pragma GCC visibility push(hidden)

enum {
    ALIGNMENT_LOG_BITS = 0x3f,
    ZEROED = 0x40,
    /* The rest name the program's own arenas and caches. */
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

struct allocator {
    bool is_jemalloc;   /* the private one */
    bool is_glibc;      /* whose blocks always start at least 32 bytes apart */
    bool is_library;    /* one that the program brought */
    bool knows_sizes;   /* it has malloc_usable_size */
    bool left_jemalloc; /* see allocator_leave_jemalloc */
    const char *name;
};

extern struct allocator allocator;

/* Chooses the allocator, starts it, and captures the calls that would go around us. Unless
 * `measures`, it is the native one, left as it is. */
void allocator_start(const struct objects *objects, enum allocator_choice choice, bool measures);

/* The lower of the limits on address space and on data, or UINT64_MAX. */
uint64_t address_space_limit_bytes(void);

/* For the child of a fork that ran no handlers, whose jemalloc may be locked for ever by threads
 * that are gone. New blocks come from the native allocator, and old ones are never given back. */
void allocator_leave_jemalloc(void);

/* These return NULL on failure, with errno as it may be. `size` is not 0 for jemalloc. */
void *allocator_allocate(size_t size, int flags);
void *allocator_resize(void *block, size_t size, int flags);

void allocator_release(void *block, int flags);

/* `size` is the answer when the allocator has none. */
size_t allocator_usable_bytes(void *block, size_t size);

#pragma GCC visibility pop
