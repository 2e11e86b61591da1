/* Taking the stacks of some blocks, or of all, and booking them to their call sites.
 *
 * Unless a function says otherwise, the thread is inside the shim and holds none of its locks.
 */
#pragma once

#include "interpose/heap/stamp.h"
#include "interpose/heap/thread.h"
#include "stats/profile/profile.h"
#include "stats/record/site_rows.h"

/* A block's sample, between leaving the block and being booked as freed. */
struct taken_sample {
    struct sample sample;
    bool temporary;
};

/* Once per image, on the first thread. */
void sampling_boot(void);

/* For each new record, also a forked child's, before any thread has an arena in it. */
void sampling_start(struct record *record);

/* A thread has taken this struct, and is the `number`th of the process to allocate. Sets
 * its arena's sample mark. thread->sampling is NULL, or what an earlier thread left. */
void sampling_adopt(struct thread *thread, uint64_t number);

/* For each block that may be sampled, before the arena counts it. Returns whether it is.
 * `frame` is the __builtin_frame_address of a running function of the shim. */
bool sampling_consider(struct thread *thread, void *block, size_t size, const void *frame);

/* For each block of the long way, before the allocator may reuse its address. Returns whether there
 * is a sample, for one of the next two. An origin below first_origin came through fork. */
bool sampling_take(struct thread *thread, void *block, struct stamp stamp,
                   struct taken_sample *taken);

/* realloc failed. */
void sampling_put_back(struct thread *thread, void *block, size_t size,
                       const struct taken_sample *taken);

/* After the arena has counted the free. */
void sampling_count_free(struct thread *thread, size_t size, const struct taken_sample *taken);

/* Takes the sample and counts it at once, when the arena has counted the free and the thread still
 * holds the block. With its page's class, the search need not wait for the stamp to be read. */
void sampling_end(struct thread *thread, void *block, struct stamp stamp, size_t size_class);

/* The present stack as a row of TABLE_NODES, or NO_ROW. */
uint32_t sampling_stack(struct thread *thread, const void *frame);

/* With all stacks: a live block's row of TABLE_SITES, or NO_ROW. Takes no lock. */
uint32_t sampling_site_of(uintptr_t address, struct stamp stamp);

/* Adds to a profile what only this process knows. Runs in a dump: perhaps in a signal handler, and
 * while other threads allocate. */
void sampling_complete(struct process *process);
