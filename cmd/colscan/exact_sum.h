/* A sum of doubles without any rounding, so that the order of the additions cannot change it. */
#ifndef COLSCAN_EXACT_SUM_H
#define COLSCAN_EXACT_SUM_H

#include "base/arena.h"
#include "base/buffer.h"

/* Zero-initialise it. Values of a similar size go into `window`; only the rest need the full-range `limbs`. */
typedef struct {
    Int128 window;
    int32_t exponent; /* of the window's lowest bit, from that of the smallest double */
    uint32_t specials;
    uint64_t *limbs;
} ExactSum;

/* Each that takes an arena returns false only if memory ran out. */

bool exact_sum_add_slowly(ExactSum *sum, double value, Arena *arena);

static inline bool exact_sum_add(ExactSum *sum, double value, Arena *arena) {
    uint64_t bits = load64(&value), biased = bits >> 52 & 0x7ff, shift = biased - 1 - (uint64_t)sum->exponent;
    int64_t mantissa = (int64_t)(bits & ((UINT64_C(1) << 52) - 1)) | INT64_C(1) << 52;
    Int128 total;
    if (UNLIKELY(shift > 62 || biased == 0x7ff ||
                 __builtin_add_overflow(sum->window,
                                        (Int128)(bits >> 63 ? -mantissa : mantissa) * (INT64_C(1) << shift), &total)))
        return value == 0 || exact_sum_add_slowly(sum, value, arena);
    sum->window = total;
    return true;
}

/* Adds the exact product. */
bool exact_sum_add_product(ExactSum *sum, double a, double b, Arena *arena);
/* Correctly rounded. `overflowed`: it is infinite though no value was. */
double exact_sum_value(const ExactSum *sum, bool *overflowed);

void exact_sum_save(const ExactSum *sum, Buffer *out);
/* Adds a saved sum. A fault fails the cursor. */
bool exact_sum_merge(ExactSum *sum, Cursor *saved, Arena *arena);

#endif
