#include "colscan/exact_sum.h"

#include <math.h>

/* Two's complement over the doubles' 2,098 bits, with room for carries. */
enum { LIMBS = 36, LOWEST_EXPONENT = -1074, ROOM_BELOW = 24 };
enum { SEEN_NAN = 1, SEEN_INFINITY = 2, SEEN_MINUS_INFINITY = 4 };

/* Three limbs for a value that is shifted by less than one. */
static void spread(uint64_t *parts, Int128 value, unsigned shift) {
    Uint128 low = (Uint128)value << shift;
    parts[0] = (uint64_t)low;
    parts[1] = (uint64_t)(low >> 64);
    parts[2] = (uint64_t)(value >> 64 >> (64 - shift));
}

static void add_to_limbs(uint64_t *limbs, Int128 value, unsigned exponent) {
    uint64_t fill = (uint64_t)(value >> 127), parts[3];
    Uint128 carry = 0;
    spread(parts, value, exponent % 64);
    for (unsigned i = exponent / 64, k = 0; i < LIMBS && (k < 3 || (uint64_t)carry + fill); i++, k++) {
        carry += (Uint128)limbs[i] + (k < 3 ? parts[k] : fill);
        limbs[i] = (uint64_t)carry;
        carry >>= 64;
    }
}

static int spare_bits(Int128 value) {
    uint64_t high = (uint64_t)((value ^ value >> 127) >> 64), low = (uint64_t)(value ^ value >> 127);
    return (high ? __builtin_clzll(high) : 64 + __builtin_clzll(low | 1)) - 2;
}

static bool add_scaled(ExactSum *sum, Int128 value, int exponent, Arena *arena) {
    if (!sum->window)
        sum->exponent = MAX(exponent - ROOM_BELOW, 0);
    int lowest = MIN(sum->exponent, exponent);
    if (spare_bits(sum->window) >= sum->exponent - lowest && spare_bits(value) >= exponent - lowest) {
        sum->window =
            (Int128)(((Uint128)sum->window << (sum->exponent - lowest)) + ((Uint128)value << (exponent - lowest)));
        sum->exponent = lowest;
        return true;
    }
    if (!sum->limbs)
        sum->limbs = ARENA_ZEROED(arena, uint64_t, LIMBS);
    if (!sum->limbs)
        return false;
    add_to_limbs(sum->limbs, value, (unsigned)exponent);
    if (spare_bits(sum->window) < 1) {
        add_to_limbs(sum->limbs, sum->window, (unsigned)sum->exponent);
        sum->window = 0;
    }
    return true;
}

bool exact_sum_add_slowly(ExactSum *sum, double value, Arena *arena) {
    if (!isfinite(value)) {
        sum->specials |= isnan(value) ? SEEN_NAN : value > 0 ? SEEN_INFINITY : SEEN_MINUS_INFINITY;
        return true;
    }
    uint64_t bits = load64(&value);
    int biased = (int)(bits >> 52 & 0x7ff);
    int64_t mantissa = (int64_t)(bits & ((UINT64_C(1) << 52) - 1)) | (int64_t)(biased > 0) << 52;
    return add_scaled(sum, value < 0 ? -mantissa : mantissa, MAX(biased - 1, 0), arena);
}

bool exact_sum_add_product(ExactSum *sum, double a, double b, Arena *arena) {
    double product = a * b;
    return exact_sum_add(sum, product, arena) && (!isfinite(product) || exact_sum_add(sum, fma(a, b, -product), arena));
}

/* The size of a whole sum. Only the limbs from `first` up to `end` are set: the others stand for 0. */
typedef struct {
    uint64_t limbs[LIMBS + 1]; /* a saved sum may start so high that its window ends past the last */
    unsigned first, end;
    bool negative;
} Total;

static void gather(const ExactSum *sum, Total *total) {
    const unsigned exponent = (unsigned)sum->exponent;
    uint64_t *limbs = total->limbs;
    total->first = sum->limbs ? 0 : exponent / 64;
    total->end = sum->limbs ? LIMBS : MIN(total->first + 3, (unsigned)LIMBS);
    if (sum->limbs)
        add_to_limbs(memcpy(limbs, sum->limbs, LIMBS * sizeof *limbs), sum->window, exponent);
    else
        spread(limbs + total->first, sum->window, exponent % 64);
    total->negative = limbs[total->end - 1] >> 63;
    for (unsigned i = total->first, carry = 1; total->negative && i < total->end; i++) {
        limbs[i] = ~limbs[i] + carry;
        carry &= !limbs[i];
    }
}

double exact_sum_value(const ExactSum *sum, bool *overflowed) {
    if (sum->specials)
        return sum->specials == SEEN_INFINITY ? INFINITY : sum->specials == SEEN_MINUS_INFINITY ? -INFINITY : NAN;
    Total total;
    gather(sum, &total);
    const uint64_t *limbs = total.limbs;
    unsigned low = total.end - 2;
    while (low > total.first && !limbs[low + 1])
        low--;
    bool inexact = false;
    for (unsigned i = total.first; i < low; i++)
        inexact |= limbs[i] != 0;
    double size =
        ldexp((double)((Uint128)limbs[low + 1] << 64 | limbs[low] | inexact), 64 * (int)low + LOWEST_EXPONENT);
    *overflowed |= isinf(size);
    return total.negative ? -size : size;
}

void exact_sum_save(const ExactSum *sum, Buffer *out) {
    Total total;
    gather(sum, &total);
    unsigned first = total.first, end = total.end;
    while (end > first && !total.limbs[end - 1])
        end--;
    while (first < end && !total.limbs[first])
        first++;
    const uint8_t flags = (uint8_t)(sum->specials << 1 | total.negative);
    buffer_append(out, (uint8_t[]){flags, first < end ? (uint8_t)first : 0, (uint8_t)(end - first)}, 3);
    buffer_append(out, total.limbs + first, 8 * (size_t)(end - first));
}

bool exact_sum_merge(ExactSum *sum, Cursor *saved, Arena *arena) {
    unsigned flags = cursor_byte(saved), first = cursor_byte(saved), end = first + cursor_byte(saved);
    if (end >= LIMBS || flags >> 4)
        cursor_fail(saved);
    sum->specials |= flags >> 1;
    for (unsigned i = first; i < end && !saved->failed; i++) {
        uint64_t limb = cursor_number(saved, 8);
        int zeros = limb ? __builtin_ctzll(limb) : 0;
        if (limb && !add_scaled(sum, flags & 1 ? -(Int128)(limb >> zeros) : (Int128)(limb >> zeros),
                                64 * (int)i + zeros, arena))
            return false;
    }
    return true;
}
