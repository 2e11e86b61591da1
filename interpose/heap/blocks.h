/* Finding live blocks by address. While other threads run, the answers may be a moment old. */
#pragma once

#include "interpose/heap/stamp.h"

typedef void block_visitor(void *context, uintptr_t address, struct stamp stamp);

/* Both take the blocks that begin between two page boundaries. */
void blocks_visit(uintptr_t start, uintptr_t end, block_visitor *visit, void *context);
void blocks_visit_last(uintptr_t start, uintptr_t end, block_visitor *visit, void *context);

/* Takes every block, by address within a region and the regions in no order. */
void blocks_visit_all(block_visitor *visit, void *context);
