/* Hashing for tables in memory. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/bytes.h"

/* Random for each process, because log text comes from strangers who could otherwise aim at one bucket. */
extern uint64_t hash_seed[3];

static inline uint64_t hash_fold(uint64_t a, uint64_t b) {
    Uint128 product = (Uint128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_word(uint64_t word) {
    return hash_fold(word ^ hash_seed[0], UINT64_C(0x9e3779b97f4a7c15)) * UINT64_C(0xd6e8feb86659fd93);
}

static inline uint64_t hash_words(uint64_t state, uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    return hash_fold(a ^ hash_seed[0], b ^ state) + hash_fold(c ^ hash_seed[2], d ^ state);
}

static inline uint64_t hash_padded(Slice bytes) {
    uint64_t state = hash_seed[1] + bytes.size * UINT64_C(0x9e3779b97f4a7c15);
    const uint8_t *at = bytes.data;
    for (; bytes.size > 32; at += 32, bytes.size -= 32)
        state = hash_words(state, load64(at), load64(at + 8), load64(at + 16), load64(at + 24));
    const uint8_t *mask = (const uint8_t *)block_mask(bytes.size);
    return hash_words(state, load64(at) & load64(mask), load64(at + 8) & load64(mask + 8),
                      load64(at + 16) & load64(mask + 16), load64(at + 24) & load64(mask + 24));
}

#endif
