/* Finding live blocks by address. While other threads run, the answers may be a moment old. */
#pragma once

#include "stats/record/stamp.h"

typedef void block_visitor(void *context, uintptr_t address, struct stamp stamp);

/* Both take the blocks that begin between two page boundaries. */
void blocks_visit(uintptr_t start, uintptr_t end, block_visitor *visit, void *context);
void blocks_visit_last(uintptr_t start, uintptr_t end, block_visitor *visit, void *context);

/* As blocks_visit, but passes over slabs in which every block is live. Returns where it stopped,
 * which is beyond `end` if such a slab reaches there. */
uintptr_t blocks_visit_unless_packed(uintptr_t start, uintptr_t end, size_t slab_page_bytes,
                                     block_visitor *visit, void *context);

/* The size of a live block's class, or 0 if it is not from an allocator with slabs. */
size_t blocks_class_bytes(uintptr_t address, size_t size);

/* Takes every block, by address within a region and the regions in no order. */
void blocks_visit_all(block_visitor *visit, void *context);
