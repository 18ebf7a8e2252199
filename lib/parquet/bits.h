/* Parquet's bit-packed numbers, and its hybrid of those and runs. */
#ifndef PARQUET_BITS_H
#define PARQUET_BITS_H

#include "base/buffer.h"

/* The `width` (at most 64) bits at bit `at` of padded bytes, low bit first. */
static inline uint64_t bits_at(const uint8_t *bytes, uint64_t at, unsigned width) {
    Uint128 window = (Uint128)bytes[at / 8 + 8] << 64 | load64(bytes + at / 8);
    return (uint64_t)(window >> at % 8) & (uint64_t)(((Uint128)1 << width) - 1);
}

static inline unsigned bits_needed(uint32_t largest) { return largest ? 32 - (unsigned)__builtin_clz(largest) : 0; }

/* Zero-initialise it, and set the cursor over padded bytes and the width, at most 32. */
typedef struct {
    Cursor cursor;
    unsigned width;
    uint64_t left;         /* in the current run */
    const uint8_t *packed; /* NULL if it repeats `value` */
    uint64_t used;
    uint32_t value;
} Hybrid;

/* Writes up to 16 numbers too many. `out` may be NULL, to skip. False if the data ends early. */
bool hybrid_read(Hybrid *hybrid, uint32_t *out, size_t count);
/* Passes over the next `count` numbers if one run says that they all are `value`. */
bool hybrid_skip_run_of(Hybrid *hybrid, uint32_t value, size_t count);

void hybrid_append(Buffer *out, const uint32_t *numbers, size_t count, unsigned width);
void hybrid_append_run(Buffer *out, uint32_t number, size_t count, unsigned width);

#endif
