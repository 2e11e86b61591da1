/* What heap calls do for the leak scan, so that only the program's own pointers lead to a block.
 * With --leaks every call takes the long way. */
#pragma once

#include "interpose/heap/allocator.h"
#include "stats/profile/entry_points.h"

/* A block's notes lie in the lowest bits of its time of birth. */
enum {
    NOTED_ENTRY_POINT = 0x07,
    NOTED_IGNORED = 0x08, /* the program has said that it is no leak */
    NOTED_LOST = 0x10,    /* by the scan that stands in for the one at exit */
    ALL_NOTES = 0x1f,
};

struct next_notes {
    int ignoring_depth;
    enum entry_point entry_point; /* if the call's flags would not tell */
};

/* For the calling thread's new blocks. */
INTERNAL extern _Thread_local struct next_notes next_notes;

/* Without a header between them, a block's end pointer would point at the next block. */
static inline size_t gap_bytes_under(const struct allocator *source)
{
    return source->header_bytes == 0;
}

/* For a block that has just been stamped and counted. */
void notes_begin(struct stamp_place place, enum entry_point by_flags);

/* These take the start of a counted block. */
unsigned notes_of(uintptr_t block);
void notes_add(uintptr_t block, unsigned notes);

/* The start of the live block that holds the address, or 0. */
uintptr_t block_around(uintptr_t address);

/* Zeroes what earlier blocks have left in this part of a new or resized one. */
void clear_leftovers(void *block, size_t from, size_t to);

/* Returns the block, and wipes the registers and the stack that a call just before has used. */
void *without_trace(void *block);
