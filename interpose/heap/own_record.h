/* This process's record, once it has one. */
#pragma once

#include "interpose/platform/linkage.h"
#include "stats/record/record.h"

enum process_stage {
    STAGE_NEW,        /* before the first call, and again in a forked child */
    STAGE_COUNTING,   /* there is a record */
    STAGE_UNMEASURED, /* there never will be: calls are only passed on */
};

INTERNAL extern enum process_stage own_stage;
INTERNAL extern struct record *own_record;
INTERNAL extern uintptr_t generation_offset;

/* A stamp holds its origin plus this. Lower ones came through fork. */
INTERNAL extern uint32_t first_origin;

/* Whether the settings and the allocator allow the quick way, and its use of the cache. */
INTERNAL extern bool quick_calls;
INTERNAL extern bool cached_calls;

/* A lone thread's peak is exact anyway, so --peak=exact waits for a second one. */
INTERNAL extern bool exact_peak_waits;

/* Call before a thread is created, or failing that at its first heap call. */
static inline void own_record_expect_threads(void)
{
    if (unlikely(shared_read(&exact_peak_waits)) && !__libc_single_threaded) {
        shared_write(&own_record->exact_peak, true);
        record_notify_threads(own_record);
        shared_write(&exact_peak_waits, false);
    }
}

/* Lets threads count, in a record that is set up. */
void own_record_open(struct record *record, bool wants_exact_peak);

/* The record's generation, found at an offset from a variable that fork wipes. With no record the
 * offset is 0, and reads itself. So one comparison notices news, start-up and fork alike. */
static inline int64_t current_generation(void)
{
    uintptr_t offset = __atomic_load_n(&generation_offset, __ATOMIC_RELAXED);
    return __atomic_load_n((int64_t *)((uintptr_t)&generation_offset + offset), __ATOMIC_RELAXED);
}
