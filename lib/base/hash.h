/* Hashing for tables in memory. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/bytes.h"

/* Random for each process, because log text comes from strangers who could otherwise aim at one bucket. */
extern uint64_t hash_seed[2];

static inline uint64_t hash_fold(uint64_t a, uint64_t b) {
    Uint128 product = (Uint128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_word(uint64_t word) {
    return hash_fold(word ^ hash_seed[0], UINT64_C(0x9e3779b97f4a7c15)) * UINT64_C(0xd6e8feb86659fd93);
}

/* Reads up to 16 bytes past the end. */
static inline uint64_t hash_padded(Slice bytes) {
    uint64_t state = hash_seed[1] + bytes.size * UINT64_C(0x9e3779b97f4a7c15);
    for (; bytes.size > 16; bytes = slice_from(bytes, 16))
        state = hash_fold(load64(bytes.data) ^ hash_seed[0], load64(bytes.data + 8) ^ state);
    uint64_t high = bytes.size > 8 ? load64(bytes.data + bytes.size - 8) : 0;
    return hash_fold(load_short(bytes.data, bytes.size) ^ hash_seed[0], high ^ state);
}

#endif
