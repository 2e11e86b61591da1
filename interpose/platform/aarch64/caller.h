/* Whoever called a function of the shim. */
#pragma once

#include "stats/basics.h"

/* A call leaves nothing on the stack. So the first two words of `frame` only stand for `bp` and
 * `address`, and are never read. The caller's own frame follows them. */
struct caller {
    const uintptr_t *frame;
    uintptr_t bp;
    uintptr_t address;
};

enum { CALLER_BP_WORD, CALLER_ADDRESS_WORD, CALLER_FRAME_WORDS };
enum { CALLER_ADDRESS_IS_IN_FRAME = false };

#ifdef __clang__ /* its __builtin_dwarf_cfa gives the frame pointer */
#define CALLERS_STACK_POINTER ((const uintptr_t *)__builtin_sponentry())
#else
#define CALLERS_STACK_POINTER ((const uintptr_t *)__builtin_dwarf_cfa())
#endif

/* The compiler takes the signature off the address. */
#define CALLER_WITH_BP(bp)                                           \
    ((struct caller){CALLERS_STACK_POINTER - CALLER_FRAME_WORDS, bp, \
                     (uintptr_t)__builtin_return_address(0)})

#define CALLER CALLER_WITH_BP(*(const uintptr_t *)__builtin_frame_address(0))
#define CALLER_WITHOUT_BP CALLER_WITH_BP(0)

static inline uintptr_t caller_word(struct caller caller, size_t word)
{
    return word == CALLER_BP_WORD        ? caller.bp
           : word == CALLER_ADDRESS_WORD ? caller.address
                                         : caller.frame[word];
}

/* The address that a saved return address stands for. With pointer authentication its top bits are
 * a signature. A processor without that skips the instruction. */
static inline uintptr_t without_signature(uintptr_t return_address)
{
    register uintptr_t address __asm__("x30") = return_address;
    __asm__("hint 7" : "+r"(address)); /* xpaclri */
    return address;
}
