/* Operations on a word that some CPUs do in one instruction. `level` should be a constant: see base/cpu.h. */
#ifndef BASE_BITS_H
#define BASE_BITS_H

#include "base/bytes.h"
#include "base/cpu.h"
#include "base/scan.h"

/* Each bit becomes the parity of the bits up to it. */
ALWAYS_INLINE uint64_t bits_prefix_xor(CpuLevel level, uint64_t bits) {
#if defined(__x86_64__)
    if (level == CPU_AVX2) {
        typedef uint64_t Pair __attribute__((vector_size(16)));
        Pair pair = {bits, 0};
        __asm__("vpclmulqdq $0, %1, %0, %0" : "+x"(pair) : "x"((Pair){UINT64_MAX, 0}));
        return pair[0];
    }
#endif
    (void)level;
    return scan_prefix_xor(bits);
}

/* The place of the set bit that has `lower` set bits below it, which must exist. */
ALWAYS_INLINE unsigned bits_select(CpuLevel level, uint64_t bits, unsigned lower) {
#if defined(__x86_64__)
    if (level == CPU_AVX2) {
        __asm__("pdep %0, %1, %0" : "+r"(bits) : "r"(UINT64_C(1) << lower));
        lower = 0;
    }
#endif
    (void)level;
    for (; lower; lower--)
        bits &= bits - 1;
    return (unsigned)__builtin_ctzll(bits);
}

#endif
