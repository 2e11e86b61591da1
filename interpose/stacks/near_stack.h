/* The few frames that make a call site, and how to know them again without a walk. */
#pragma once

#include "interpose/stacks/walk.h"

/* A call is the loader's if one of this many innermost frames is: the program may wrap malloc. */
enum { LOADER_FRAMES = 2 };

enum { NEAR_FRAMES = 4, NEAR_WITNESSES = 6 };

/* The innermost frames of a stack. Another call from the same place has them too, at any height,
 * if these words above the caller's frame are the same, in order. */
struct near_stack {
    const struct return_point *points[NEAR_FRAMES]; /* none is heaptally's */
    uint8_t frame_count;
    uint8_t witness_count;
    uint8_t pointer_witnesses; /* a bit for each that points into the stack, and moves with it */
    bool is_whole;
    bool is_loaders;
    uint16_t witness_words[NEAR_WITNESSES];
    size_t height_bytes; /* below the top of the thread's own stack, or 0 on another */
};

void near_stack_take(struct walk *walk, struct caller caller, struct near_stack *near);
