/*
 * The shortest decimal for a binary float, by Giulietti's Schubfach method: scale the value and the two ends
 * of its rounding interval by one 128-bit power of ten, then pick among at most four candidates.
 */
#include "base/number.h"

#include <math.h>
#include <pthread.h>

enum { LOWEST_POWER = -292, HIGHEST_POWER = 324, LIMBS = 20 };

/* The leading 128 bits of each power of ten, rounded up. */
static Uint128 powers[HIGHEST_POWER - LOWEST_POWER + 1];

static Uint128 leading_bits(const uint64_t *limbs) {
    int top = LIMBS - 1;
    while (!limbs[top])
        top--;
    int shift = __builtin_clzll(limbs[top]);
    Uint128 bits = ((Uint128)limbs[top] << 64 | limbs[top - 1]) << shift | (Uint128)limbs[top - 2] << shift >> 64;
    bool inexact = limbs[top - 2] << shift != 0;
    for (int i = 0; i < top - 2; i++)
        inexact |= limbs[i] != 0;
    return bits + inexact;
}

/* Powers of five have the same leading bits as powers of ten. */
static void fill_powers(void) {
    uint64_t up[LIMBS] = {[2] = 1}, down[LIMBS] = {[LIMBS - 1] = 1};
    for (int power = 0; power <= HIGHEST_POWER; power++) {
        powers[power - LOWEST_POWER] = leading_bits(up);
        if (-power >= LOWEST_POWER)
            powers[-power - LOWEST_POWER] = leading_bits(down);
        Uint128 carry = 0, remainder = 0;
        for (int low = 0, high = LIMBS - 1; low < LIMBS; low++, high--) {
            carry = (carry >> 64) + (Uint128)up[low] * 5;
            up[low] = (uint64_t)carry;
            remainder = remainder << 64 | down[high];
            down[high] = (uint64_t)(remainder / 5);
            remainder %= 5;
        }
    }
}

/* The product's top 64 bits, made odd if more follows, which is all that the comparisons need. */
static uint64_t scale_to_odd(Uint128 power, uint64_t factor) {
    Uint128 product = (power >> 64) * factor + ((Uint128)(uint64_t)power * factor >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

typedef struct {
    uint64_t digits;
    int exponent;
} Decimal;

/* For mantissa * 2^exponent. `lopsided`: it is a power of two, so the float below is nearer than the one above. */
static Decimal shortest(uint64_t mantissa, int exponent, bool lopsided) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_powers);
    int ten = (exponent * 1262611 - (lopsided ? 524031 : 0)) >> 22; /* log10 of the interval's width */
    int shift = exponent + (-ten * 1741647 >> 19) + 1;
    Uint128 power = powers[-ten - LOWEST_POWER];
    uint64_t open = mantissa & 1;
    uint64_t low = scale_to_odd(power, (4 * mantissa - 2 + lopsided) << shift) + open;
    uint64_t middle = scale_to_odd(power, 4 * mantissa << shift);
    uint64_t high = scale_to_odd(power, (4 * mantissa + 2) << shift) - open;
    uint64_t below = middle / 4, coarse = below / 10;
    bool down_fits = low <= 40 * coarse, up_fits = 40 * coarse + 40 <= high;
    if (coarse && down_fits != up_fits)
        return (Decimal){coarse + up_fits, ten + 1};
    down_fits = low <= 4 * below;
    up_fits = 4 * below + 4 <= high;
    bool nearer_up = middle % 4 > 2 || (middle % 4 == 2 && below & 1);
    return (Decimal){below + (down_fits != up_fits ? up_fits : nearer_up), ten};
}

static Decimal to_decimal(double value, bool single) {
    float narrow = (float)value;
    uint64_t bits = single ? load32(&narrow) : load64(&value);
    int width = single ? 23 : 52, lowest = single ? -149 : -1074, biased = (int)(bits >> width);
    uint64_t fraction = bits & ((UINT64_C(1) << width) - 1);
    Decimal decimal = biased ? shortest(fraction | UINT64_C(1) << width, lowest + biased - 1, !fraction && biased > 1)
                             : shortest(fraction, lowest, false);
#pragma GCC unroll 5
    for (int step = 16; step; step /= 2) {
        const uint64_t unit = step == 16  ? 10000000000000000
                              : step == 8 ? 100000000
                              : step == 4 ? 10000
                              : step == 2 ? 100
                                          : 10;
        if (decimal.digits % unit == 0)
            decimal = (Decimal){decimal.digits / unit, decimal.exponent + step};
    }
    return decimal;
}

static uint8_t *put_word(uint8_t *to, const char *word) { return mempcpy(to, word, strlen(word)); }

uint8_t *number_put_real(uint8_t *to, double value, bool single) {
    if (isnan(value))
        return put_word(to, "NaN");
    if (signbit(value))
        *to++ = '-';
    if (isinf(value) || value == 0)
        return put_word(to, value == 0 ? "0.0" : "Infinity");
    Decimal decimal = to_decimal(fabs(value), single);
    int count = (int)(number_put_unsigned(to, decimal.digits) - to), magnitude = count + decimal.exponent - 1;
    if (magnitude >= -4 && magnitude < 16) {
        if (decimal.exponent < 0)
            return number_put_exact(to, decimal.digits, (unsigned)-decimal.exponent);
        memset(to + count, '0', 16);
        return put_word(to + count + decimal.exponent, ".0");
    }
    to = put_word(number_put_exact(to, decimal.digits, (unsigned)count - 1), magnitude < 0 ? "e-" : "e+");
    unsigned size = (unsigned)(magnitude < 0 ? -magnitude : magnitude);
    return size < 100 ? number_put_two_digits(to, size) : number_put_unsigned(to, size);
}
