#include "interpose/heap/allocator.h"

#include "interpose/heap/jemalloc.h"
#include "interpose/loader/capture.h"
#include "interpose/loader/next.h"
#include "interpose/shim.h"

#include <string.h>

struct allocator allocator;

static const char *native_name = "glibc";

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void allocator_start(const struct objects *objects, int choice)
{
    const struct object *native = objects_definer(objects, objects->shim, "malloc");
    bool brings_library = native && native != objects->libc;
    allocator.knows_sizes = !brings_library || object_symbol(native, "malloc_usable_size");
    if (brings_library) {
        native_name = base_name(native->path);
        capture_allocator_library(objects, native);
    }
    if (choice == ALLOCATOR_NATIVE || (choice == ALLOCATOR_AUTO && brings_library)) {
        allocator.is_glibc = !brings_library;
        allocator.is_library = brings_library;
        allocator.name = native_name;
    } else {
        /* Started first, so that whatever its start-up allocates goes to the native allocator. */
        void *first = jemalloc_malloc(1);
        jemalloc_free(first);
        allocator.is_jemalloc = first != NULL;
        allocator.name = first ? "jemalloc" : native_name;
    }
    /* A library that wraps malloc finds glibc's there, and must go on doing so. */
    if (!allocator.is_library)
        capture_libc(objects);
}

void allocator_leave_jemalloc(void)
{
    allocator.is_jemalloc = false;
    allocator.left_jemalloc = true;
    allocator.name = native_name;
}

static bool is_left_behind(const void *block)
{
    return allocator.left_jemalloc && jemalloc_owns(block);
}

void *allocator_allocate(size_t size, int flags)
{
    if (allocator.is_jemalloc)
        return flags ? jemalloc_mallocx(size, flags & PORTABLE_FLAGS) : jemalloc_malloc(size);
    if (flags == 0)
        return next.malloc(size);
    if (flags == ZEROED)
        return next.calloc(1, size);
    if ((flags & ~ALIGNMENT_LOG_BITS) && next.mallocx)
        return next.mallocx(size, flags);
    void *block;
    return next.posix_memalign(&block, (size_t)1 << (flags & ALIGNMENT_LOG_BITS), size) == 0 ? block
                                                                                             : NULL;
}

void *allocator_resize(void *block, size_t size, int flags)
{
    if (allocator.is_jemalloc)
        return jemalloc_rallocx(block, size, flags & PORTABLE_FLAGS);
    if (!is_left_behind(block))
        return flags ? next.rallocx(block, size, flags) : next.realloc(block, size);
    void *moved = allocator_allocate(size, flags);
    size_t old_bytes = jemalloc_malloc_usable_size(block);
    return moved ? memcpy(moved, block, size < old_bytes ? size : old_bytes) : NULL;
}

void allocator_release(void *block, int flags)
{
    if (allocator.is_jemalloc)
        jemalloc_free(block);
    else if (is_left_behind(block))
        return;
    else if (flags)
        next.dallocx(block, flags);
    else
        next.free(block);
}

size_t allocator_usable_bytes(void *block, size_t size)
{
    if (allocator.is_jemalloc || is_left_behind(block))
        return jemalloc_malloc_usable_size(block);
    return allocator.knows_sizes ? next.malloc_usable_size(block) : size;
}
