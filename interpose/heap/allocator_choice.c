#include "interpose/heap/allocator_choice.h"

#include "interpose/heap/jemalloc.h"
#include "interpose/heap/jemalloc_host.h"
#include "interpose/heap/native.h"

/* jemalloc starts with some 10 MiB of address space, which a tight limit may not spare. */
enum { JEMALLOC_ROOM_BYTES = 128 * MIB };

struct allocator allocator;

void allocator_boot(const struct objects *objects, enum allocator_choice choice, bool measures)
{
    allocator = native_allocator(objects);
    if (choice == ALLOCATOR_AUTO)
        choice = allocator.is_library || address_space_limit_bytes() < JEMALLOC_ROOM_BYTES
                     ? ALLOCATOR_NATIVE
                     : ALLOCATOR_JEMALLOC;
    if (measures && choice == ALLOCATOR_JEMALLOC)
        jemalloc_take_over(&allocator);
}
