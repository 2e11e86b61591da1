/* Here `free` and its kin are the shim's. */
#include "interpose/attach/entries.h"
#include "interpose/attach/gate.h"
#include "interpose/heap/quick.h"
#include "interpose/platform/link_maps.h"
#include "interpose/platform/storage_table.h"

KEPT struct originals originals;

static inline void *leave_with(void *block)
{
    gate_leave();
    return block;
}

void *gated_malloc(size_t size)
{
    return gate_enter() ? leave_with(allocate_for(size, 0, CALLER)) : originals.malloc(size);
}

void *gated_calloc(size_t count, size_t size)
{
    size_t bytes;
    return !__builtin_mul_overflow(count, size, &bytes) && gate_enter()
               ? leave_with(allocate_for(bytes, ZEROED, CALLER))
               : originals.calloc(count, size);
}

void *gated_realloc(void *block, size_t size)
{
    if (!gate_enter())
        return originals.realloc(block, size);
    return leave_with(block ? resize_for(block, size, CALLER) : allocate_for(size, 0, CALLER));
}

/* False for a block that is not counted, such as one from before the attach. */
static INLINE bool enter_to_free(const void *block, struct stamp_place *place)
{
    if (!gate_enter())
        return false;
    if (stamp_find(block, place) && *place->word)
        return true;
    gate_leave();
    return false;
}

void gated_free(void *block)
{
    if (link_maps_are_needed() && gate_enter()) {
        if (may_be_in_loader((uintptr_t)__builtin_return_address(0)))
            link_maps_before_free(block);
        gate_leave();
    }
    struct stamp_place place;
    if (!enter_to_free(block, &place)) {
        originals.free(block);
        return;
    }
    heap_free_stamped(block, place);
    gate_leave();
}

void *gated_memalign(size_t alignment, size_t size)
{
    return gate_enter() ? leave_with(memalign(alignment, size))
                        : originals.memalign(alignment, size);
}

void *gated_aligned_alloc(size_t alignment, size_t size)
{
    return gate_enter() ? leave_with(aligned_alloc(alignment, size))
                        : originals.aligned_alloc(alignment, size);
}

int gated_posix_memalign(void **result, size_t alignment, size_t size)
{
    if (!gate_enter())
        return originals.posix_memalign(result, alignment, size);
    int error = posix_memalign(result, alignment, size);
    gate_leave();
    return error;
}

void *gated_valloc(size_t size)
{
    return gate_enter() ? leave_with(valloc(size)) : originals.valloc(size);
}

void *gated_pvalloc(size_t size)
{
    return gate_enter() ? leave_with(pvalloc(size)) : originals.pvalloc(size);
}

void *gated_mallocx(size_t size, int flags)
{
    return gate_enter() ? leave_with(heap_allocate(size, flags, CALLER))
                        : originals.mallocx(size, flags);
}

void *gated_rallocx(void *block, size_t size, int flags)
{
    return gate_enter() ? leave_with(heap_resize(block, size, flags, CALLER))
                        : originals.rallocx(block, size, flags);
}

void gated_dallocx(void *block, int flags)
{
    struct stamp_place place;
    if (!enter_to_free(block, &place)) {
        originals.dallocx(block, flags);
        return;
    }
    heap_free(block, flags);
    gate_leave();
}

/* These three drop the size, also once the gate is closed: see hooks.c. */

void gated_sdallocx(void *block, size_t size, int flags)
{
    (void)size;
    gated_dallocx(block, flags);
}

void gated_free_sized(void *block, size_t size)
{
    (void)size;
    gated_free(block);
}

void gated_free_aligned_sized(void *block, size_t alignment, size_t size)
{
    (void)alignment, (void)size;
    gated_free(block);
}
