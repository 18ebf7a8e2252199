/*
 * Finding bytes in bulk. One vector pass turns text into bitmaps, a bit per byte, and parsers then move
 * from field to field by counting zeros instead of comparing bytes.
 */
#ifndef BASE_SCAN_H
#define BASE_SCAN_H

#include "base/bytes.h"

enum { SCAN_MAX_BYTES = 4, SCAN_SLACK = 16 };

/* The words that a bitmap over `size` bytes needs. */
static inline size_t scan_words(size_t size) { return size / 64 + 2; }

typedef struct {
    /*
     * Sets in bitmaps[k] the places of bytes[k] in padded text, for k < count. Bits past the text are 0.
     * Returns false only if the text has no CR, which is cheaper to rule out than to mark.
     */
    bool (*mark)(Slice text, const uint8_t *bytes, unsigned count, uint64_t *const *bitmaps);
    /* One bitmap for any of four bytes and, if `unprintable`, for all below 0x20 or above 0x7f. */
    void (*mark_any)(Slice text, const uint8_t *bytes, bool unprintable, uint64_t *bitmap);
    /* Lists `base` plus the index of each set bit. Writes up to SCAN_SLACK entries too many. */
    size_t (*list)(const uint64_t *bitmap, size_t words, uint32_t base, uint32_t *positions);
    /* The number of set bits before bit `end`. */
    size_t (*count)(const uint64_t *bitmap, size_t end);
    /* As memmem, in padded text. */
    const uint8_t *(*find)(Slice text, Slice needle);
} ScanKernels;

extern const ScanKernels scan_portable;

/* The best kernels for this CPU. */
const ScanKernels *scan_kernels(void);

static inline bool scan_test(const uint64_t *bitmap, size_t at) { return bitmap[at / 64] >> at % 64 & 1; }

/* Each bit becomes the XOR of itself and all below it, which turns the marks of quotes into those of their insides. */
static inline uint64_t scan_prefix_xor(uint64_t bits) {
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* At least 57 bits, from bit `from` up. */
static inline uint64_t scan_window(const uint64_t *bitmap, size_t from) {
    return load64((const uint8_t *)bitmap + from / 8) >> from % 8;
}

/* The first set bit from `from` on, which must exist. */
static inline size_t scan_next_certain(const uint64_t *bitmap, size_t from) {
    uint64_t bits;
    while (UNLIKELY(!(bits = scan_window(bitmap, from))))
        from += 56;
    return from + (size_t)__builtin_ctzll(bits);
}

/* The first set bit in [from, end), else `end`. */
static inline size_t scan_next(const uint64_t *bitmap, size_t from, size_t end) {
    for (; from < end; from += 56) {
        uint64_t bits = scan_window(bitmap, from);
        if (LIKELY(bits)) {
            from += (size_t)__builtin_ctzll(bits);
            break;
        }
    }
    return MIN(from, end);
}

#endif
