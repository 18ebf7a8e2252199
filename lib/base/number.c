#include "base/number.h"

#include "base/take.h"

#include <stdlib.h>

const int64_t number_powers[19] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    1000000000000000000,
};

static Slice take_digits(Slice *text) {
    size_t count = 0;
    while (count < text->size && is_digit(text->data[count]))
        count++;
    Slice digits = {text->data, count};
    *text = slice_from(*text, count);
    return digits;
}

/* True for a minus sign. */
static bool take_sign(Slice *text) { return !take_byte(text, '+') && take_byte(text, '-'); }

static Slice without_leading_zeros(Slice digits) {
    while (take_byte(&digits, '0'))
        continue;
    return digits;
}

static Slice without_trailing_zeros(Slice digits) {
    while (digits.size && digits.data[digits.size - 1] == '0')
        digits.size--;
    return digits;
}

bool numeral_parse(Slice text, Numeral *numeral) {
    text = slice_trim(text);
    *numeral = (Numeral){.negative = take_sign(&text)};
    Slice whole = take_digits(&text);
    numeral->whole = without_leading_zeros(whole);
    numeral->has_point = take_byte(&text, '.');
    numeral->fraction = take_digits(&text);
    numeral->has_exponent = take_byte(&text, 'e') || take_byte(&text, 'E');
    if (numeral->has_exponent) {
        bool negative = take_sign(&text);
        Slice digits = take_digits(&text);
        if (!digits.size || without_leading_zeros(digits).size > 8)
            return false;
        for (size_t i = 0; i < digits.size; i++)
            numeral->exponent = numeral->exponent * 10 + (digits.data[i] - '0');
        if (negative)
            numeral->exponent = -numeral->exponent;
    }
    return text.size == 0 && whole.size + numeral->fraction.size > 0;
}

bool numeral_to_exact(const Numeral *numeral, Int128 *unscaled, unsigned *scale) {
    if (numeral->has_exponent || numeral->whole.size + numeral->fraction.size > NUMBER_MAX_DIGITS)
        return false;
    Int128 value = 0;
    for (size_t i = 0; i < numeral->whole.size; i++)
        value = value * 10 + (numeral->whole.data[i] - '0');
    for (size_t i = 0; i < numeral->fraction.size; i++)
        value = value * 10 + (numeral->fraction.data[i] - '0');
    *unscaled = numeral->negative ? -value : value;
    *scale = (unsigned)numeral->fraction.size;
    return true;
}

Significand numeral_significand(const Numeral *numeral) {
    Slice whole = numeral->whole, fraction = whole.size ? numeral->fraction : without_leading_zeros(numeral->fraction);
    int64_t magnitude = numeral->exponent + (int64_t)whole.size - (int64_t)(numeral->fraction.size - fraction.size);
    fraction = without_trailing_zeros(fraction);
    if (!fraction.size)
        whole = without_trailing_zeros(whole);
    return (Significand){{whole, fraction}, whole.size + fraction.size, magnitude};
}

double numeral_to_double(const Numeral *numeral) {
    /* No double's rounding depends on more than 768 digits and whether any follow. */
    enum { DECIDING_DIGITS = 770 };
    Significand digits = numeral_significand(numeral);
    size_t count = MIN(digits.count, (size_t)DECIDING_DIGITS);
    uint8_t text[DECIDING_DIGITS + 3 + NUMBER_TEXT_MAX], *at = text;
    *at++ = numeral->negative ? '-' : '+';
    *at++ = '0';
    for (size_t i = 0; i < count; i++)
        *at++ = (uint8_t)('0' + significand_digit(&digits, i));
    if (count < digits.count)
        at[-1] = '1';
    *at++ = 'e';
    *number_put_long(at, digits.magnitude - (int64_t)count) = 0;
    return strtod((const char *)text, NULL);
}

static int sign_of(const Numeral *numeral, const Significand *digits) {
    if (!digits->count)
        return 0;
    return numeral->negative ? -1 : 1;
}

int numeral_compare(const Numeral *a, const Numeral *b) {
    Significand x = numeral_significand(a), y = numeral_significand(b);
    int sign = sign_of(a, &x), other_sign = sign_of(b, &y);
    if (sign != other_sign || !sign)
        return COMPARE(sign, other_sign);
    int order = COMPARE(x.magnitude, y.magnitude);
    for (size_t i = 0; !order && i < MIN(x.count, y.count); i++)
        order = COMPARE(significand_digit(&x, i), significand_digit(&y, i));
    return sign * (order ? order : COMPARE(x.count, y.count));
}

bool number_scale_up(Int128 *value, unsigned digits) {
    if (digits > NUMBER_MAX_DIGITS)
        return *value == 0;
    Int128 product;
    if (__builtin_mul_overflow(*value, number_power(digits), &product))
        return false;
    *value = product;
    return true;
}

void number_reduce(Int128 *unscaled, unsigned *scale) {
    for (; *scale && !number_fits_long(*unscaled) && *unscaled % 10 == 0; --*scale)
        *unscaled /= 10;
    for (; *scale && number_fits_long(*unscaled) && (int64_t)*unscaled % 10 == 0; --*scale)
        *unscaled = (int64_t)*unscaled / 10;
}

int number_compare(Int128 a, unsigned a_scale, Int128 b, unsigned b_scale) {
    /* A side that overflows on the way to the other's scale is the larger in size. */
    if (a_scale < b_scale && !number_scale_up(&a, b_scale - a_scale))
        return COMPARE(a, 0);
    if (b_scale < a_scale && !number_scale_up(&b, a_scale - b_scale))
        return COMPARE(0, b);
    return COMPARE(a, b);
}

double number_to_double(Int128 unscaled, unsigned scale) {
    /* Both operands are exact as doubles here, so the one division rounds correctly. */
    const int64_t exact_limit = INT64_C(1) << 53;
    if (unscaled > -exact_limit && unscaled < exact_limit && scale <= 18)
        return (double)(int64_t)unscaled / (double)number_powers[scale];
    if (scale == 0)
        return (double)unscaled;
    uint8_t text[NUMBER_TEXT_MAX];
    Numeral numeral;
    numeral_parse(slice_between(text, number_put_exact(text, unscaled, scale)), &numeral);
    return numeral_to_double(&numeral);
}

/* Eight digit values, the most significant in the lowest byte, by halving all lanes at once. */
static inline uint64_t spread_digits(uint64_t value) {
    uint64_t lanes = value / 10000 | value % 10000 << 32;
    uint64_t high = lanes * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    lanes = high | (lanes - high * 100) << 16;
    high = lanes * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return high | (lanes - high * 10) << 8;
}

static const uint64_t zero_characters = UINT64_MAX / 255 * '0';

uint8_t *number_put_unsigned(uint8_t *to, uint64_t value) {
    if (value >= 100000000) {
        to = number_put_unsigned(to, value / 100000000);
        store64(to, spread_digits(value % 100000000) | zero_characters);
        return to + 8;
    }
    uint64_t digits = spread_digits(value);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    store64(to, (digits | zero_characters) >> 8 * zeros);
    return to + 8 - zeros;
}

static uint8_t *put_wide(uint8_t *to, Uint128 value) {
    if (value <= UINT64_MAX)
        return number_put_unsigned(to, (uint64_t)value);
    to = put_wide(to, value / 100000000);
    store64(to, spread_digits((uint64_t)(value % 100000000)) | zero_characters);
    return to + 8;
}

uint8_t *number_put_exact(uint8_t *to, Int128 unscaled, unsigned scale) {
    if (unscaled < 0)
        *to++ = '-';
    uint8_t *end = put_wide(to, unscaled < 0 ? 0 - (Uint128)unscaled : (Uint128)unscaled);
    if (!scale)
        return end;
    size_t count = (size_t)(end - to);
    if (count > scale) {
        for (unsigned i = 0; i < scale; i++, end--)
            *end = end[-1];
        *end = '.';
        return to + count + 1;
    }
    memmove(to + 2 + scale - count, to, count);
    memset(to, '0', 2 + scale - count);
    to[1] = '.';
    return to + 2 + scale;
}
