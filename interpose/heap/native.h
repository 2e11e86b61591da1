/* The allocator that the program would have used: glibc's, or a library that it brought. */
#pragma once

#include "interpose/heap/allocator.h"
#include "interpose/loader/namespaces.h"

/* The library that defines malloc after us, or NULL if that is libc. */
const struct object *native_library(const struct objects *objects);

struct allocator native_allocator(const struct objects *objects);

/* The allocator of a libc in another namespace. With glibc as the native allocator, a request whose
 * flags name one goes there instead. */
struct other_heap {
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    void (*free)(void *block);
};
INTERNAL extern struct other_heap other_heaps[MAX_NAMESPACES];

static inline int other_heap_flag(size_t number)
{
    return (int)number * (PORTABLE_FLAGS + 1);
}
