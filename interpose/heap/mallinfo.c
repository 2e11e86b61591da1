/* mallinfo and malloc_trim, which would otherwise speak of glibc's empty heap. */
#include "interpose/heap/allocator.h"
#include "interpose/heap/thread.h"

static void empty_cache(void)
{
    struct thread *thread = shim_enter();
    if (thread) {
        cache_flush(&thread->cache);
        shim_leave(thread);
    }
}

EXPORTED struct mallinfo2 mallinfo2(void)
{
    empty_cache();
    return allocator.describe();
}

EXPORTED struct mallinfo mallinfo(void)
{
    struct mallinfo2 info = mallinfo2();
    return (struct mallinfo){(int)info.arena,   (int)info.ordblks,  (int)info.smblks,
                             (int)info.hblks,   (int)info.hblkhd,   (int)info.usmblks,
                             (int)info.fsmblks, (int)info.uordblks, (int)info.fordblks,
                             (int)info.keepcost};
}

EXPORTED int malloc_trim(size_t padding)
{
    empty_cache();
    return allocator.trim(padding);
}
