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

/* Lets threads count, in a record that is set up. */
void own_record_open(struct record *record);

/* The record's generation, found at an offset from a variable that fork wipes. With no record the
 * offset is 0, and reads itself. So one comparison notices news, start-up and fork alike. */
static inline int64_t current_generation(void)
{
    uintptr_t offset = __atomic_load_n(&generation_offset, __ATOMIC_RELAXED);
    return __atomic_load_n((int64_t *)((uintptr_t)&generation_offset + offset), __ATOMIC_RELAXED);
}
