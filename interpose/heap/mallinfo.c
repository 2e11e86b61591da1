/* mallinfo, malloc_trim and mallopt, which would otherwise speak to an empty heap of glibc's. */
#include "interpose/heap/allocator.h"
#include "interpose/heap/spare.h"
#include "interpose/loader/next.h"

struct inquiry {
    struct thread *thread;
    size_t padding;
    int has_trimmed;
    struct mallinfo2 info;
};

static void inquire(void (*work)(void *inquiry), struct inquiry *inquiry)
{
    struct thread *thread = inquiry->thread = shim_enter();
    shim_call(thread, work, inquiry);
    if (thread)
        shim_leave(thread);
}

static void describe(void *context)
{
    struct inquiry *inquiry = context;
    if (inquiry->thread)
        cache_flush(&inquiry->thread->cache);
    inquiry->info = allocator.describe();
}

static void trim(void *context)
{
    struct inquiry *inquiry = context;
    if (inquiry->thread)
        cache_flush(&inquiry->thread->cache);
    inquiry->has_trimmed = allocator.trim(inquiry->padding);
    if (inquiry->thread && inquiry->has_trimmed)
        spare_sweep_stamps(inquiry->thread);
}

EXPORTED struct mallinfo2 mallinfo2(void)
{
    struct inquiry inquiry = {0};
    inquire(describe, &inquiry);
    return inquiry.info;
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
    struct inquiry inquiry = {.padding = padding};
    inquire(trim, &inquiry);
    return inquiry.has_trimmed;
}

/* A program that tunes glibc's allocator counts on having it. */
EXPORTED int mallopt(int parameter, int value)
{
    shim_boot();
    if (allocator.give_way)
        allocator.give_way();
    if ((parameter == M_MMAP_MAX && value == 0) || (parameter == M_TRIM_THRESHOLD && value < 0))
        allocator.keeps_pages = true;
    return next.mallopt(parameter, value);
}
