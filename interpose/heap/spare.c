#include "interpose/heap/spare.h"

#include "interpose/heap/allocator.h"
#include "interpose/heap/threads.h"

enum {
    CACHED_BYTES = 4 * MIB, /* shared out among the threads */
    LEAST_SWEPT_BYTES = 2 * MIB,
};

WIPED_ON_FORK static int64_t most_blocks; /* since the last sweep */

void spare_sweep_stamps(const struct thread *thread)
{
    if ((allocator.owns && !allocator.has_native_blocks) ||
        shared_swap(&stamps_are_being_swept, true))
        return;
    if (threads_notice(thread)) {
        stamp_table_sweep(allocator.owns);
        shared_write(&most_blocks, 0);
    }
    shared_write(&stamps_are_being_swept, false);
}

void spare_look(struct thread *thread, size_t freed_bytes)
{
    const struct footprint *footprint = &own_record->header->footprint;
    struct spare_marks *marks = &thread->spare_marks;
    int64_t net_bytes = arena_net_bytes(&thread->arena);
    marks->freed_bytes = arena_tally(&thread->arena).freed_bytes;
    if (allocator.give_back_spare) {
        int64_t share_bytes = CACHED_BYTES / larger(shared_read(&footprint->threads), 1);
        bool has_shrunk =
            marks->high_net_bytes - net_bytes >= larger(share_bytes, SPARE_STEP_BYTES);
        if (has_shrunk) {
            marks->high_net_bytes = net_bytes;
            cache_flush(&thread->cache);
        }
        allocator.give_back_spare(freed_bytes, has_shrunk);
    }
    /* Nobody says when the native allocator's pages go. A sweep at each halving costs each freed
     * block little. */
    if (allocator.is_cached || allocator.keeps_pages || stamp_pool_used_bytes() < LEAST_SWEPT_BYTES)
        return;
    int64_t blocks = shared_read(&footprint->blocks);
    threads_raise(&most_blocks, blocks);
    if (blocks < shared_read(&most_blocks) / 2)
        spare_sweep_stamps(thread);
}
