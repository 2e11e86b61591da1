#pragma once

#include "stats/basics.h"

/* The top `bits` of a hash of `key`. Keys that count up in their low bits collide least. */
static inline size_t hash_bits(uint64_t key, unsigned bits)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

/* Folds text into a key. */
static inline uint64_t hash_text(const char *text, size_t length)
{
    uint64_t key = 0;
    for (size_t i = 0; i < length; i++)
        key = 131 * key + (unsigned char)text[i];
    return key;
}
