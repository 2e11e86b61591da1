#include "interpose/attach/missed_frees.h"

#include "interpose/heap/heap.h"
#include "interpose/heap/thread.h"

_Thread_local void *missed_blocks;
static struct allocator native;

static bool has_stamp(const void *block)
{
    struct stamp_place place;
    return stamp_find(block, &place) && unlikely(*place.word);
}

static COLD void *exchange(void *block, size_t size, int flags, size_t filled_bytes)
{
    for (void *other; has_stamp(block) && (other = native.allocate(size, flags)); block = other) {
        struct stamp_place place;
        /* The old block may have begun in the other half of the stamp's place. */
        if (stamp_find(block, &place) && holds_its_size(*place.word, place))
            stamp_write(place, (uintptr_t)block, stamp_read(*place.word, place, (uintptr_t)block));
        memcpy(other, block, filled_bytes);
        memcpy(block, &missed_blocks, sizeof missed_blocks);
        missed_blocks = block;
    }
    return block;
}

static void *allocate(size_t size, int flags)
{
    void *block = native.allocate(size, flags);
    return has_stamp(block) ? exchange(block, size, flags, 0) : block;
}

static void *resize(void *old, size_t usable_bytes, size_t size, int flags)
{
    void *block = native.resize(old, usable_bytes, size, flags);
    return has_stamp(block) ? exchange(block, size, flags, lower(usable_bytes, size)) : block;
}

void missed_frees_watch(void)
{
    native = allocator;
    allocator.allocate = allocate;
    allocator.resize = resize;
}

COLD void missed_frees_count(void)
{
    while (missed_blocks && !self.inside) {
        void *block = missed_blocks;
        memcpy(&missed_blocks, block, sizeof missed_blocks);
        heap_free(block, 0);
    }
}
