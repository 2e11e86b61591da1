/* Finding live blocks by address, without reading the parts of the side table that were never
 * written. While other threads run, the answers may be a moment old. */
#pragma once

#include "interpose/heap/stamp.h"
#include "interpose/platform/page_map.h"

typedef void block_visitor(void *context, uintptr_t address, struct stamp stamp);

/* Both take the blocks that begin between two page boundaries. `map` is for the side table;
 * with none, all of that is read. */
void blocks_visit(struct page_map *map, uintptr_t start, uintptr_t end, block_visitor *visit,
                  void *context);
void blocks_visit_last(struct page_map *map, uintptr_t start, uintptr_t end, block_visitor *visit,
                       void *context);

/* Takes every block, by address within a region and the regions in no order. */
void blocks_visit_all(block_visitor *visit, void *context);
