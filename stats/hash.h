#pragma once

#include "stats/basics.h"

/* The top `bits` of a hash of `key`. Keys that count up in their low bits collide least. */
static inline size_t hash_bits(uint64_t key, unsigned bits)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

/* Folds one more word into a key, so well that 64 bits can stand for all the words. */
static inline uint64_t hash_fold(uint64_t key, uint64_t word)
{
    key = (key ^ word) * UINT64_C(0xbf58476d1ce4e5b9);
    key = (key ^ key >> 31) * UINT64_C(0x94d049bb133111eb);
    return key ^ key >> 29;
}

/* Folds text into a key. */
static inline uint64_t hash_text(const char *text, size_t length)
{
    uint64_t key = 0;
    for (size_t i = 0; i < length; i++)
        key = 131 * key + (unsigned char)text[i];
    return key;
}
