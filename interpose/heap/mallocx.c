#include "interpose/heap/mallocx.h"

#include "interpose/heap/heap.h"

static void *allocate(size_t size, int flags)
{
    return heap_allocate(size, flags, CALLER);
}

static void *resize(void *block, size_t size, int flags)
{
    return heap_resize(block, size, flags, CALLER);
}

static size_t size_of(void *block, int flags)
{
    (void)flags;
    return heap_usable_bytes(block, false);
}

/* xallocx may always decline to resize in place, and callers must then move the block. */
static size_t resize_in_place(void *block, size_t size, size_t extra, int flags)
{
    (void)size, (void)extra;
    return size_of(block, flags);
}

/* The caller's size may be less than what the block was given for its stamp. */
static void free_with_size(void *block, size_t size, int flags)
{
    (void)size;
    heap_free(block, flags);
}

struct redirect mallocx_function(size_t index)
{
    typedef void any_function(void);
    static const struct {
        const char *name;
        any_function *function;
    } functions[MALLOCX_FUNCTIONS] = {
        {"mallocx", (any_function *)allocate},        {"rallocx", (any_function *)resize},
        {"xallocx", (any_function *)resize_in_place}, {"sallocx", (any_function *)size_of},
        {"dallocx", (any_function *)heap_free},       {"sdallocx", (any_function *)free_with_size},
    };
    return (struct redirect){functions[index].name, (void *)(uintptr_t)functions[index].function};
}
