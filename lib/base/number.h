/* Numbers and their text. Exact numbers are an Int128 and a scale: the count of digits after the point. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include "base/bytes.h"

enum {
    NUMBER_MAX_DIGITS = 38,
    NUMBER_TEXT_MAX = 64, /* the room that each number_put_ function needs */
};

extern const int64_t number_powers[19];

/* Ten to the power of 0 to 38. */
static inline Int128 number_power(unsigned exponent) {
    if (exponent <= 18)
        return number_powers[exponent];
    return (Int128)number_powers[18] * number_powers[MIN(exponent - 18, 18U)] *
           number_powers[exponent > 36 ? exponent - 36 : 0];
}

static inline bool number_fits_long(Int128 value) { return value == (int64_t)value; }

/* A number as it is spelled: [sign] whole [. fraction] [e exponent]. */
typedef struct {
    Slice whole, fraction; /* `whole` has no leading zeros, so both may be empty */
    int32_t exponent;
    bool negative, has_point, has_exponent;
} Numeral;

/* Allows blanks around the number. There is no octal, hexadecimal, infinity or NaN. */
bool numeral_parse(Slice text, Numeral *numeral);
/* False if it has an exponent or needs more than NUMBER_MAX_DIGITS. */
bool numeral_to_exact(const Numeral *numeral, Int128 *unscaled, unsigned *scale);
/* Correctly rounded. */
double numeral_to_double(const Numeral *numeral);
int numeral_compare(const Numeral *a, const Numeral *b);

/* The digits without zeros at either end: the number is 0.DIGITS times ten to the `magnitude`. */
typedef struct {
    Slice parts[2];
    size_t count; /* 0 for the number zero */
    int64_t magnitude;
} Significand;

Significand numeral_significand(const Numeral *numeral);

static inline uint8_t significand_digit(const Significand *digits, size_t at) {
    size_t first = digits->parts[0].size;
    return (uint8_t)((at < first ? digits->parts[0].data[at] : digits->parts[1].data[at - first]) - '0');
}

/* The high half of each byte that is no digit, and maybe of later ones. */
static inline uint64_t number_mark_others(uint64_t word) {
    const uint64_t ones = UINT64_MAX / 255;
    word ^= ones * '0';
    return (word | (word + ones * 6)) & ones * 0xf0;
}

/* The number whose eight digits are the word's bytes, from 0 to 9 each, the first lowest. */
static inline int64_t number_join_digits(uint64_t word) {
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
    return (uint32_t)(word * 10000 + (word >> 32));
}

/* The value of a word's first 1 to 8 bytes, or -1 if they are not all digits. No loop, so no misprediction. */
static inline int64_t number_parse_word(uint64_t word, size_t size) {
    if (number_mark_others(word) << (64 - 8 * size))
        return -1;
    return number_join_digits((word ^ UINT64_MAX / 255 * '0') << (64 - 8 * size));
}

/* The same for padded text. */
static inline int64_t number_parse_short(const uint8_t *text, size_t size) {
    return number_parse_word(load64(text), size);
}

/* The usual cases of numeral_parse, in padded text: [-]digits[.digits] in 18 bytes. False decides nothing. */
static inline bool number_parse_plain(const uint8_t *text, size_t size, int64_t *unscaled, unsigned *scale) {
    *scale = 0;
    if (size >= 1 && size <= 8) {
        uint64_t word = load64(text);
        if ((*unscaled = number_parse_word(word, size)) >= 0)
            return true;
        /* If the first byte that is no digit is a point with digits on both sides, the word closes up over it. */
        size_t whole = (size_t)__builtin_ctzll(number_mark_others(word)) / 8;
        uint64_t before = (UINT64_C(1) << 8 * whole) - 1;
        *scale = (unsigned)(size - whole - 1);
        if (text[whole] == '.' && whole && *scale &&
            (*unscaled = number_parse_word((word & before) | (word >> 8 & ~before), size - 1)) >= 0)
            return true;
    }
    if (size < 1 || size > 18)
        return false;
    size_t first = text[0] == '-', point = 0;
    int64_t value = 0;
    for (size_t at = first; at < size; at++) {
        if (is_digit(text[at]))
            value = value * 10 + (text[at] - '0');
        else if (text[at] == '.' && !point && at > first)
            point = at;
        else
            return false;
    }
    *unscaled = first ? -value : value;
    *scale = point ? (unsigned)(size - point - 1) : 0;
    return size > first && point != size - 1;
}

/* Multiplies by ten to the `digits`. False on overflow. */
bool number_scale_up(Int128 *value, unsigned digits);
/* Drops the fraction's trailing zeros. */
void number_reduce(Int128 *unscaled, unsigned *scale);
int number_compare(Int128 a, unsigned a_scale, Int128 b, unsigned b_scale);
/* Correctly rounded. */
double number_to_double(Int128 unscaled, unsigned scale);

/* Each writes the text and returns its end. */
uint8_t *number_put_unsigned(uint8_t *to, uint64_t value);
uint8_t *number_put_exact(uint8_t *to, Int128 unscaled, unsigned scale);
/* The shortest text that reads back as the same double, or float if `single`: 1.0, 0.25, 1e+20, NaN, Infinity. */
uint8_t *number_put_real(uint8_t *to, double value, bool single);

static inline uint8_t *number_put_long(uint8_t *to, int64_t value) {
    *to = '-';
    return number_put_unsigned(to + (value < 0), value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

static inline uint8_t *number_put_two_digits(uint8_t *to, unsigned value) {
    store16(to, (uint16_t)(('0' | '0' << 8) + value / 10 + (value % 10 << 8)));
    return to + 2;
}

#endif
