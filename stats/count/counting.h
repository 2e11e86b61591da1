/* Counting a call the long way, and everything that the end of a countdown leads to. */
#pragma once

#include "stats/count/arena.h"

void arena_count_allocation(struct arena *arena, struct account *account, size_t size,
                            size_t usable_bytes);

struct freed_block {
    uint32_t origin;
    bool is_latest; /* of this thread's allocations, and so a temporary */
    size_t size;
    size_t size_class; /* see arena_add_rounding */
};

void arena_count_free(struct arena *arena, struct freed_block block);
void arena_count_failure(struct arena *arena);

/* Publishes the thread's change, and returns the footprint as it then is. */
struct moment arena_publish(struct arena *arena);

/* The same, for the quick way: false, with nothing done, if it would need a lock or much stack. */
bool arena_try_publish(struct arena *arena);

/* For a call that is a tick, before it is counted. Lets the timeline move on even though the
 * footprint is steady, and draws the gap to the next such call. */
void arena_tick(struct arena *arena, enum pause_call call, int64_t time_ns);

/* The gaps are random, so that ticks do not fall in step with the allocator's own rhythms. */
void arena_draw_tick(struct arena *arena, enum pause_call call);

/* Notes the present level in every high that it beats. Takes no lock. */
void arena_note_high(struct arena *arena);
void arena_note_high_before_free(struct arena *arena);

/* Sets the ceiling, the floor and the high. */
void arena_set_thresholds(struct arena *arena);

/* The footprint as well as this thread knows it: exactly, when it is alone. */
int64_t arena_sees_bytes(const struct arena *arena);

/* What is live of the blocks that this thread allocated. Other threads' frees may lag. */
int64_t arena_held_bytes(const struct arena *arena);

/* From then on, every call is published at once. */
void arena_give_up_allowance(struct arena *arena);

/* Tells other threads of all the bytes that this one has freed for them. */
void arena_report_escapes(struct arena *arena);
