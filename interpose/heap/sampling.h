/* Sampled blocks, which show how a site divides among whole stacks, and how long blocks live. The
 * thread is inside the shim, and holds none of its locks. */
#pragma once

#include "interpose/heap/thread.h"
#include "stats/count/counting.h"

/* For each new record, also a forked child's, before any thread has an arena in it. */
void sampling_start(struct record *record);

/* The thread is the `number`th of the process to allocate. */
void sampling_adopt(struct thread *thread, uint64_t number);

/* For each block that may be sampled, before the arena counts it. Returns whether it is. */
bool sampling_consider(struct thread *thread, const void *block, size_t size, uint32_t origin,
                       struct caller caller);

/* For a sampled block, before the allocator may reuse its address. False if its sample is lost. */
bool sampling_take(const void *block, struct sample *sample);

/* realloc failed. */
void sampling_put_back(const void *block, const struct sample *sample);

/* Before the arena counts the free. */
void sampling_count_free(struct thread *thread, const struct sample *sample,
                         struct freed_block block);
