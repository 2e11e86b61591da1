/* Size classes. The small ones are jemalloc's, so a count per class gives both the histogram and
 * the bytes lost to rounding. Large blocks have one class per power of two. */
#pragma once

#include "stats/basics.h"

enum { GRANULE_BYTES = 16, SMALL_CLASSES = 28, SIZE_CLASSES = 64 };

/* A block of up to this many requested bytes is small. */
enum { SMALL_MAX_BYTES = 4096 };

enum size_kind { SMALL, LARGE, SIZE_KINDS };

extern const uint8_t small_class_by_granule[SMALL_MAX_BYTES / GRANULE_BYTES];
extern const uint16_t small_class_bytes[SMALL_CLASSES];

static inline enum size_kind size_kind_of(size_t size)
{
    return size <= SMALL_MAX_BYTES ? SMALL : LARGE;
}

/* `size` is 1 to SMALL_MAX_BYTES. */
static inline size_t small_class_of(size_t size)
{
    return small_class_by_granule[(size - 1) / GRANULE_BYTES];
}

/* A small size with its class, for code that has both at hand. */
struct small_size {
    size_t bytes;
    size_t size_class;
};

static inline struct small_size small_size_of(size_t bytes)
{
    return (struct small_size){bytes, small_class_of(bytes)};
}

size_t size_class_of(size_t size);

/* The largest request in a class. */
static inline int64_t size_class_bytes(size_t size_class)
{
    if (size_class < SMALL_CLASSES)
        return small_class_bytes[size_class];
    return (int64_t)SMALL_MAX_BYTES << (size_class - SMALL_CLASSES + 1);
}

/* What a block of this class is taken to hold unless the allocator says otherwise: its class's size
 * if it is small, else nothing. */
static inline int64_t size_class_usable_bytes(size_t size_class)
{
    return size_class < SMALL_CLASSES ? size_class_bytes(size_class) : 0;
}
