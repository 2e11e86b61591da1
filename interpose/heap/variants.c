/* The rest of glibc's allocation entry points, with its behaviour at their edges. */
#include "interpose/heap/variants.h"

#include "interpose/heap/quick.h"
#include "interpose/heap/scannable.h"
#include "interpose/heap/thread.h"
#include "interpose/loader/next.h"
#include "interpose/platform/linkage.h"

#include <errno.h>

void cfree(void *block);
void free_sized(void *block, size_t size);
void free_aligned_sized(void *block, size_t alignment, size_t size);

static bool is_power_of_two(size_t number)
{
    return number != 0 && (number & (number - 1)) == 0;
}

size_t rounded_alignment(size_t alignment)
{
    size_t power = 1;
    while (power && power < alignment)
        power *= 2;
    return power;
}

bool posix_memalign_refuses(size_t alignment)
{
    return alignment < sizeof(void *) || !is_power_of_two(alignment);
}

static void *allocate_aligned(enum entry_point entry_point, size_t alignment, size_t size,
                              struct caller caller)
{
    next_notes.entry_point = entry_point;
    return alignment <= GRANULE_BYTES ? allocate_for(size, 0, caller)
                                      : heap_allocate(size, aligned_to(alignment), caller);
}

static void *allocate_roughly_aligned(enum entry_point entry_point, size_t alignment, size_t size,
                                      struct caller caller)
{
    size_t power = rounded_alignment(alignment);
    return power ? allocate_aligned(entry_point, power, size, caller) : heap_refuse(EINVAL);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return allocate_roughly_aligned(ENTRY_MEMALIGN, alignment, size, CALLER);
}

/* glibc does from 2.38 on. It is asked, with a size that it cannot grant. */
static COLD bool libc_refuses_odd_alignments(void)
{
    int program_errno = errno;
    shim_boot();
    errno = 0;
    bool refuses = !next.libc_aligned_alloc(3, of_unknown_length(SIZE_MAX)) && errno == EINVAL;
    errno = program_errno;
    return refuses;
}

bool aligned_alloc_refuses(size_t alignment)
{
    return unlikely(!is_power_of_two(alignment)) && libc_refuses_odd_alignments();
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    if (aligned_alloc_refuses(alignment))
        return heap_refuse(EINVAL);
    return allocate_roughly_aligned(ENTRY_ALIGNED_ALLOC, alignment, size, CALLER);
}

EXPORTED int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (posix_memalign_refuses(alignment)) {
        heap_refuse(errno);
        return EINVAL;
    }
    void *block = allocate_aligned(ENTRY_POSIX_MEMALIGN, alignment, size, CALLER);
    if (!block)
        return ENOMEM;
    *result = block;
    return 0;
}

EXPORTED void *valloc(size_t size)
{
    return allocate_aligned(ENTRY_VALLOC, kernel_page_bytes(), size, CALLER);
}

/* The program may use the whole pages, so they are what it requested. */
EXPORTED void *pvalloc(size_t size)
{
    return size > PTRDIFF_MAX ? heap_refuse(ENOMEM)
                              : allocate_aligned(ENTRY_PVALLOC, kernel_page_bytes(),
                                                 in_kernel_pages(size), CALLER);
}

EXPORTED size_t malloc_usable_size(void *block)
{
    if (!block)
        return 0;
    /* A program that fills all this must not close the gap that the leak scan needs. */
    size_t bytes = heap_usable_bytes(block, shim_settings.leaks);
    if (unlikely(shim_settings.leaks))
        without_trace(NULL);
    return bytes;
}

EXPORTED void cfree(void *block)
{
    free(block);
}

/* The stamp knows the size, and cannot be wrong about it. */
EXPORTED void free_sized(void *block, size_t size)
{
    (void)size;
    free(block);
}

EXPORTED void free_aligned_sized(void *block, size_t alignment, size_t size)
{
    (void)alignment, (void)size;
    free(block);
}

/* A library that stands in for malloc may reach glibc by these names, with a block that is already
 * being counted. From anyone else they are the plain calls. */
static bool is_reaching_under(void)
{
    shim_boot();
    return allocator.is_library;
}

EXPORTED void *__libc_malloc(size_t size)
{
    return is_reaching_under() ? next.__libc_malloc(size) : malloc(size);
}

EXPORTED void *__libc_calloc(size_t count, size_t size)
{
    return is_reaching_under() ? next.__libc_calloc(count, size) : calloc(count, size);
}

EXPORTED void *__libc_realloc(void *block, size_t size)
{
    return is_reaching_under() ? next.__libc_realloc(block, size) : realloc(block, size);
}

EXPORTED void *__libc_memalign(size_t alignment, size_t size)
{
    return is_reaching_under() ? next.__libc_memalign(alignment, size) : memalign(alignment, size);
}

EXPORTED void *__libc_valloc(size_t size)
{
    return is_reaching_under() ? next.__libc_valloc(size) : valloc(size);
}

EXPORTED void *__libc_pvalloc(size_t size)
{
    return is_reaching_under() ? next.__libc_pvalloc(size) : pvalloc(size);
}

EXPORTED void __libc_free(void *block)
{
    (is_reaching_under() ? next.__libc_free : free)(block);
}
