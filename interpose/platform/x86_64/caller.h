/* Whoever called a function of the shim. */
#pragma once

#include "stats/basics.h"

/* While that function runs, `frame` holds the caller's frame pointer and then its return address.
 * After a tail call only the second is still there. The caller's own frame follows. */
struct caller {
    const uintptr_t *frame;
    uintptr_t bp;
};

enum { CALLER_BP_WORD, CALLER_ADDRESS_WORD, CALLER_FRAME_WORDS };
enum { CALLER_ADDRESS_IS_IN_FRAME = true };

static inline struct caller caller_of(const uintptr_t *running_frame)
{
    return (struct caller){running_frame, running_frame[CALLER_BP_WORD]};
}

#define CALLER caller_of(__builtin_frame_address(0))

/* Spares the function the cost of setting up a frame. */
#define CALLER_WITHOUT_BP \
    ((struct caller){.frame = (const uintptr_t *)__builtin_dwarf_cfa() - CALLER_FRAME_WORDS})

static inline uintptr_t caller_word(struct caller caller, size_t word)
{
    return word == CALLER_BP_WORD ? caller.bp : caller.frame[word];
}

/* The address that a saved return address stands for. */
static inline uintptr_t without_signature(uintptr_t return_address)
{
    return return_address;
}
