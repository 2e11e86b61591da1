/* Sampled blocks, which show how a site divides among whole stacks, and how long blocks live. With
 * --stacks=all every block is one, and only its age is left to find.
 *
 * Unless a function says otherwise, the thread is inside the shim and holds none of its locks.
 */
#pragma once

#include "interpose/heap/thread.h"
#include "stats/count/counting.h"
#include "stats/profile/profile.h"

/* For each new record, also a forked child's, before any thread has an arena in it. */
void sampling_start(struct record *record);

/* The thread is the `number`th of the process to allocate. */
void sampling_adopt(struct thread *thread, uint64_t number);

struct new_block {
    void *address;
    size_t size;
    stamp_word *stamp;
    uint32_t origin; /* the record's */
};

/* For each block that may be sampled, before the arena counts it. Returns whether it is. */
bool sampling_consider(struct thread *thread, const struct new_block *block, struct caller caller);

/* For a sampled block, before the allocator may reuse its address. False if its sample is lost. */
bool sampling_take(const void *block, const stamp_word *stamp, size_t size, struct sample *sample);

/* realloc failed. */
void sampling_put_back(const void *block, const struct sample *sample);

/* Before the arena counts the free, while the origin is sure to last; but after it has noted any
 * high. */
void sampling_count_free(struct thread *thread, const struct sample *sample,
                         struct freed_block block);

/* Adds to a profile what only this process knows. Runs in a dump: perhaps in a signal handler, and
 * while other threads allocate. */
void sampling_complete(struct process *process);
