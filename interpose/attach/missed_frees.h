/* Frees that went past the gate, through a pointer that the program took before the attach.
 *
 * Such a block keeps its stamp, which shows when the allocator gives its address out again. The
 * caller then gets another block, and this one is freed in the shim's sight.
 */
#pragma once

#include "interpose/platform/linkage.h"
#include "stats/basics.h"

/* Linked through their first words. */
INTERNAL extern _Thread_local void *missed_blocks;

/* Once the allocator is chosen. */
void missed_frees_watch(void);

/* After a heap call, outside the shim. */
void missed_frees_count(void);
