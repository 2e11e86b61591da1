/* One thread's memory of the calls that it has seen, so that knowing a near stack again takes a few
 * loads and no walk. An entry proves itself, by the words of the stack that its walk depended on.
 * Callers with one key, as behind a wrapper, are told apart by the first word that differs, which
 * also says where to look next.
 */
#pragma once

#include "interpose/stacks/trace.h"
#include "stats/record/layout.h"

enum {
    FIRST_KNOWN_CALLERS = 64,
    MOST_DETOURS = 1 << 14, /* then the table grows */
    USUAL_WITNESSES = NEAR_FRAMES - 1,
    UNUSUAL_CALLER = 1, /* it has more, or some that are not just words of the stack */
    /* Heights that differ by this much are one, so that recursion makes few entries. */
    HEIGHT_PERIOD_BYTES = 256,
};

struct known_caller {
    CACHE_LINE uint64_t key; /* 0: vacant; plus UNUSUAL_CALLER */
    struct account *account;
    uint32_t stamp;
    uint32_t values[NEAR_WITNESSES]; /* their low halves */
    uint16_t words[NEAR_WITNESSES];  /* see spare_word for where there is none */
    uint8_t pointer_witnesses;
};

struct known_callers {
    struct known_caller *entries;
    uint32_t offset_mask;
    uint32_t count;
    uint32_t detours;                            /* lookups that found another key in their way */
    const struct known_caller *latest_late_find; /* behind others with its key; only compared */
    struct known_caller first[FIRST_KNOWN_CALLERS];
};

/* Makes it empty. It is zeroed, or was cleared before. */
void known_callers_clear(struct known_callers *callers);

/* NULL if there is none. `context` is any well-mixed even number that must be the same too. An
 * entry is good until the next call of these two. */
const struct known_caller *known_callers_find(struct known_callers *callers, struct caller caller,
                                              uint64_t context);

/* The entry's account and stamp are left to fill in. */
struct known_caller *known_callers_add(struct known_callers *callers, struct caller caller,
                                       uint64_t context, const struct near_stack *near);

static inline uint64_t caller_key(struct caller caller, uint64_t context)
{
    return caller_address(caller) * HEIGHT_PERIOD_BYTES +
           (uintptr_t)(caller.frame + CALLER_ADDRESS_WORD) % HEIGHT_PERIOD_BYTES + context;
}

/* The first is that of the key. A search never ends if a step repeats the bits that choose the
 * entry and all below them, so those must be many. */
static inline uint64_t hash_of(uint64_t number)
{
    return number * UINT64_C(0x9e3779b97f4a7c15);
}

static inline struct known_caller *entry_at(const struct known_callers *callers, uint64_t hash)
{
    return (struct known_caller *)((char *)callers->entries + (hash >> 44 & callers->offset_mask));
}

/* Gives the first word that differs. Those before each have shown that it can be read. */
static inline __attribute__((always_inline)) bool
has_usual_witnesses(const struct known_caller *entry, const uintptr_t *frame, uint32_t *differing)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < USUAL_WITNESSES; i++) {
        *differing = (uint32_t)frame[entry->words[i]];
        if (unlikely(*differing != entry->values[i]))
            return false;
    }
    return true;
}

/* The same as known_callers_find, but gives up at an unusual entry or one with another key. */
static inline __attribute__((always_inline)) bool
known_callers_find_quickly(const struct known_callers *callers, struct caller caller,
                           uint64_t context, const struct known_caller **found)
{
    uint64_t key = caller_key(caller, context);
    for (uint64_t hash = hash_of(key);;) {
        const struct known_caller *entry = *found = entry_at(callers, hash);
        if (unlikely(entry->key != key))
            return false;
        uint32_t differing;
        if (likely(has_usual_witnesses(entry, caller.frame, &differing)))
            return true;
        hash = hash_of(hash + differing);
        forget_loaded_values();
    }
}
