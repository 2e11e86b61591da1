#include "interpose/stacks/known_callers.h"

#include "stats/host/pages.h"

#include <string.h>

enum {
    MOST_BYTES = MIB, /* then it starts again when it is full */
    GROWTH = 4,
    DETOURS_PER_EVICTION = 32,
};

static size_t bytes_of(const struct known_callers *callers)
{
    return callers->offset_mask + sizeof(struct known_caller);
}

static void use_entries(struct known_callers *callers, struct known_caller *entries, size_t bytes)
{
    if (callers->entries != callers->first)
        pages_unmap(callers->entries, bytes_of(callers));
    callers->entries = entries;
    callers->offset_mask = (uint32_t)(bytes - sizeof *entries);
    callers->count = callers->detours = 0;
}

void known_callers_clear(struct known_callers *callers)
{
    if (callers->count > 0 || callers->offset_mask >= sizeof callers->first)
        memset(callers->first, 0, sizeof callers->first);
    use_entries(callers, callers->first, sizeof callers->first);
}

/* The entries are not moved, since learning one again costs little more. */
static void make_room(struct known_callers *callers)
{
    size_t bytes = bytes_of(callers);
    struct known_caller *entries = bytes < MOST_BYTES ? pages_map(GROWTH * bytes) : NULL;
    if (entries) {
        use_entries(callers, entries, GROWTH * bytes);
    } else {
        memset(callers->entries, 0, bytes);
        callers->count = callers->detours = 0;
    }
}

static inline uint32_t witness_value(const struct known_caller *entry, size_t index,
                                     struct caller caller)
{
    uintptr_t value = caller_word(caller, entry->words[index]);
    return (uint32_t)(entry->pointer_witnesses >> index & 1 ? value - (uintptr_t)caller.frame
                                                            : value);
}

static inline bool has_witnesses(const struct known_caller *entry, struct caller caller,
                                 uint32_t *differing)
{
    if (!(entry->key & UNUSUAL_CALLER))
        return has_usual_witnesses(entry, caller.frame, differing);
#pragma GCC unroll 8
    for (size_t i = 0; i < NEAR_WITNESSES; i++) {
        *differing = witness_value(entry, i, caller);
        if (*differing != entry->values[i])
            return false;
    }
    return true;
}

/* Gives the entry, or the vacant one where it belongs; and the first in its way with another key.
 */
static inline __attribute__((always_inline)) struct known_caller *
search(const struct known_callers *callers, struct caller caller, uint64_t key,
       struct known_caller **obstacle)
{
    for (uint64_t hash = hash_of(key);;) {
        struct known_caller *entry = entry_at(callers, hash);
        uint32_t differing = 1;
        bool has_key = (entry->key & ~(uint64_t)UNUSUAL_CALLER) == key;
        if (has_key ? has_witnesses(entry, caller, &differing) : !entry->key)
            return entry;
        if (!has_key && !*obstacle)
            *obstacle = entry;
        hash = hash_of(hash + differing);
    }
}

const struct known_caller *known_callers_find(struct known_callers *callers, struct caller caller,
                                              uint64_t context)
{
    struct known_caller *obstacle = NULL;
    /* Busy callers that are in each other's way need more room, however few they are. */
    if (unlikely(callers->detours == MOST_DETOURS) && bytes_of(callers) < MOST_BYTES / GROWTH)
        make_room(callers);
    uint64_t key = caller_key(caller, context);
    const struct known_caller *entry = search(callers, caller, key, &obstacle);
    if (!entry->key)
        return NULL;
    /* Busy callers come late, and would for ever find those of start-up in their places. */
    struct known_caller *first = entry_at(callers, hash_of(key));
    if (obstacle) {
        if (++callers->detours % DETOURS_PER_EVICTION == 0)
            *obstacle = *entry;
    } else if (entry != first && !(entry->key & UNUSUAL_CALLER)) {
        /* Quick calls come here now and then. Others with this key may have to be learnt again, so
         * only one that comes twice in a row is worth the first place. */
        if (entry == callers->latest_late_find)
            *first = *entry;
        callers->latest_late_find = entry;
    }
    return entry;
}

/* One that the entry has checked already. */
static uint16_t spare_word(const struct near_stack *near, bool is_unusual)
{
    return is_unusual || CALLER_ADDRESS_IS_IN_FRAME ? CALLER_ADDRESS_WORD : near->witness_words[0];
}

struct known_caller *known_callers_add(struct known_callers *callers, struct caller caller,
                                       uint64_t context, const struct near_stack *near)
{
    struct known_caller *obstacle = NULL;
    if (2 * callers->count * sizeof *obstacle >= bytes_of(callers))
        make_room(callers);
    struct known_caller *entry = search(callers, caller, caller_key(caller, context), &obstacle);
    callers->count++;
    bool is_unusual = near->pointer_witnesses || near->witness_count > USUAL_WITNESSES ||
                      (near->witness_count == 0 && !CALLER_ADDRESS_IS_IN_FRAME);
    entry->key = caller_key(caller, context) + (is_unusual ? UNUSUAL_CALLER : 0);
    entry->pointer_witnesses = near->pointer_witnesses;
    for (size_t i = 0; i < NEAR_WITNESSES; i++) {
        entry->words[i] =
            i < near->witness_count ? near->witness_words[i] : spare_word(near, is_unusual);
        entry->values[i] = witness_value(entry, i, caller);
    }
    return entry;
}
