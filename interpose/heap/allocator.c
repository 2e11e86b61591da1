#include "interpose/heap/allocator.h"

#include "interpose/heap/jemalloc.h"
#include "interpose/loader/capture.h"
#include "interpose/loader/next.h"
#include "interpose/shim.h"
#include "stats/strings.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* jemalloc starts with some 10 MiB of address space, which a tight limit may not spare. */
enum { JEMALLOC_ROOM_BYTES = 128 * MIB };
enum { CHECKED_REQUEST_BYTES = 256 * MIB };

void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

struct allocator allocator;

static const char *native_name = "glibc";

uint64_t address_space_limit_bytes(void)
{
    struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY};
    struct rlimit data = space;
    SYS(prlimit64, 0, RLIMIT_AS, NULL, &space);
    SYS(prlimit64, 0, RLIMIT_DATA, NULL, &data);
    return space.rlim_cur < data.rlim_cur ? space.rlim_cur : data.rlim_cur;
}

static bool start_jemalloc(void)
{
    void *first = jemalloc_malloc(1);
    jemalloc_free(first);
    /* fork takes the lock on stdio's list of files, whose holder may be waiting for a thread that
     * is in malloc. glibc takes it before its own allocator's locks, and so must we. */
    next.__register_atfork(_IO_list_lock, _IO_list_unlock, _IO_list_resetlock, NULL);
    return first != NULL;
}

void allocator_start(const struct objects *objects, enum allocator_choice choice, bool measures)
{
    const struct object *native = objects_definer(objects, objects->shim, "malloc");
    bool brings_library = native && native != objects->libc;
    if (brings_library)
        native_name = base_name(native->path);
    if (choice == ALLOCATOR_AUTO)
        choice = brings_library || address_space_limit_bytes() < JEMALLOC_ROOM_BYTES
                     ? ALLOCATOR_NATIVE
                     : ALLOCATOR_JEMALLOC;
    allocator.knows_sizes = !brings_library || object_symbol(native, "malloc_usable_size");
    /* Whatever jemalloc's own start-up allocates still goes to the native allocator. */
    allocator.is_jemalloc = measures && choice == ALLOCATOR_JEMALLOC && start_jemalloc();
    allocator.is_glibc = !allocator.is_jemalloc && !brings_library;
    allocator.is_library = !allocator.is_jemalloc && brings_library;
    allocator.name = allocator.is_jemalloc ? "jemalloc" : native_name;
    if (measures && brings_library)
        capture_allocator_library(objects, native);
    /* A library that wraps malloc finds glibc's in libc, and must go on doing so. */
    if (measures && !allocator.is_library)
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

/* jemalloc maps memory in a way that skips the kernel's check for absurd sizes. A program that
 * would have been told no would be killed for want of memory instead. */
static bool kernel_would_give(size_t size)
{
    if (likely(size < CHECKED_REQUEST_BYTES))
        return true;
    long start = SYS(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start >= 0 && SYS(munmap, start, size) == 0;
}

void *allocator_allocate(size_t size, int flags)
{
    if (allocator.is_jemalloc && !kernel_would_give(size))
        return NULL;
    if (allocator.is_jemalloc)
        return flags ? jemalloc_mallocx(size, flags & PORTABLE_FLAGS) : jemalloc_malloc(size);
    if (flags == 0)
        return next.malloc(size);
    if (flags == ZEROED)
        return next.calloc(1, size);
    if ((flags & ~ALIGNMENT_LOG_BITS) && next.mallocx)
        return next.mallocx(size, flags);
    void *block;
    return next.posix_memalign(&block, alignment_in(flags), size) == 0 ? block : NULL;
}

void *allocator_resize(void *block, size_t size, int flags)
{
    if (allocator.is_jemalloc)
        return kernel_would_give(size) ? jemalloc_rallocx(block, size, flags & PORTABLE_FLAGS)
                                       : NULL;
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
