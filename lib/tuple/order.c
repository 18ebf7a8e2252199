#include "tuple/order.h"

#include <math.h>

/* A key's first byte. Between the ranks of the infinities, it also holds a number's sign and magnitude. */
enum {
    RANK_BOOLEAN = 1,
    RANK_MINUS_INFINITY,
    RANK_ZERO = 0x50,
    RANK_INFINITY = 0xa0,
    RANK_NAN,
    RANK_TIME,
    RANK_MOMENT,
    RANK_TEXT,
    RANK_NESTED,
    RANK_NULL = 0xff,
    MAGNITUDE_LIMIT = 32,
};

/* How a number's spelling compares with the plain spelling of the same integer. */
enum { SPELLED_LOWER, SPELLED_PLAIN, SPELLED_HIGHER };

static void invert(Buffer *out, size_t from) {
    for (size_t i = from; i < out->size; i++)
        out->data[i] ^= 0xff;
}

/* Bytes 0 and 1 are escaped, so that 0 can end the text. */
static void append_text(Buffer *out, Slice text) {
    uint8_t *to = buffer_reserve(out, 2 * text.size + 1);
    if (!to)
        return;
    for (size_t i = 0; i < text.size; i++) {
        if (UNLIKELY(text.data[i] <= 1)) {
            *to++ = 1;
            *to++ = text.data[i] + 1;
        } else {
            *to++ = text.data[i];
        }
    }
    *to = 0;
    buffer_end_at(out, to + 1);
}

/* The magnitude, then the digits in pairs, with a low bit that says whether more follow. */
static void append_significand(Buffer *out, const Significand *digits, bool negative) {
    uint8_t *rank = buffer_reserve(out, 10 + digits->count / 2), *to = rank;
    if (!rank)
        return;
    int64_t clamped = MIN(MAX(digits->magnitude, -MAGNITUDE_LIMIT), MAGNITUDE_LIMIT);
    int distance = digits->count ? (int)(1 + MAGNITUDE_LIMIT + clamped) : 0;
    uint8_t flip = negative ? 0xff : 0;
    *to++ = (uint8_t)(RANK_ZERO + (negative ? -distance : distance));
    if (digits->count && (clamped == MAGNITUDE_LIMIT || clamped == -MAGNITUDE_LIMIT)) {
        store64(to, __builtin_bswap64((uint64_t)digits->magnitude ^ UINT64_C(1) << 63) ^ (0 - (uint64_t)negative));
        to += 8;
    }
    for (size_t i = 0; i < digits->count; i += 2) {
        unsigned pair =
            10U * significand_digit(digits, i) + (i + 1 < digits->count ? significand_digit(digits, i + 1) : 0);
        *to++ = (uint8_t)(2 * pair + (i + 2 < digits->count)) ^ flip;
    }
    buffer_end_at(out, to);
}

/* For digits without a leading zero, or "0". */
static void append_plain_integer(Buffer *out, Slice text, bool negative) {
    Significand digits = {{text, {text.data, 0}}, text.size, (int64_t)text.size};
    while (digits.count && text.data[digits.count - 1] == '0')
        digits.count--;
    append_significand(out, &digits, negative);
    buffer_append_byte(out, SPELLED_PLAIN);
}

/* How the text compares with the plain spelling of its integer. Higher if it has none. */
static int compare_with_plain(const Significand *digits, bool negative, Slice text) {
    bool is_integer = !digits->count || digits->magnitude >= (int64_t)digits->count;
    if (!is_integer || digits->magnitude >= (int64_t)MIB)
        return 1;
    size_t sign = negative && digits->count, size = sign + (digits->count ? (size_t)digits->magnitude : 1);
    for (size_t i = 0; i < MIN(size, text.size); i++) {
        uint8_t plain = '0';
        if (i < sign)
            plain = '-';
        else if (i - sign < digits->count)
            plain += significand_digit(digits, i - sign);
        if (text.data[i] != plain)
            return COMPARE(text.data[i], plain);
    }
    return COMPARE(text.size, size);
}

static void append_spelling(Buffer *out, const Significand *digits, bool negative, Slice text) {
    int order = compare_with_plain(digits, negative, text);
    buffer_append_byte(out, (uint8_t)(SPELLED_PLAIN + order));
    if (order)
        append_text(out, text);
}

static bool append_untyped_number(Buffer *out, Slice text) {
    if (text.size - 1 < 8 && text.data[0] != '0' && number_parse_short(text.data, text.size) >= 0) {
        append_plain_integer(out, text, false);
        return true;
    }
    Numeral numeral;
    if (!numeral_parse(text, &numeral))
        return false;
    Significand digits = numeral_significand(&numeral);
    append_significand(out, &digits, numeral.negative);
    append_spelling(out, &digits, numeral.negative, text);
    return true;
}

/* Every kind of number goes through its digits, so that they all compare with each other. */
static void append_number(Buffer *out, const Value *number) {
    uint8_t room[NUMBER_TEXT_MAX];
    bool real = kind_is_real(number->kind);
    if (real && !isfinite(number->real)) {
        uint8_t infinity = number->real > 0 ? RANK_INFINITY : RANK_MINUS_INFINITY;
        buffer_append_byte(out, isnan(number->real) ? RANK_NAN : infinity);
        return;
    }
    Slice text = number->text;
    if (real)
        text = slice_between(room, number_put_real(room, number->real, false));
    else if (!number->wide)
        text = slice_between(room, number_put_exact(room, number->integer, number->scale));
    if (!real && !number->wide && !number->scale) {
        append_plain_integer(out, slice_from(text, number->integer < 0), number->integer < 0);
        return;
    }
    Numeral numeral;
    numeral_parse(text, &numeral);
    Significand digits = numeral_significand(&numeral);
    append_significand(out, &digits, numeral.negative);
    buffer_append_byte(out, SPELLED_PLAIN);
}

static void append_time(Buffer *out, const Value *value) {
    int64_t seconds;
    uint32_t nanoseconds;
    value_split_seconds(value, &seconds, &nanoseconds);
    buffer_append_byte(out, value->kind == KIND_TIME ? RANK_TIME : RANK_MOMENT);
    buffer_append_number(out, __builtin_bswap64(((uint64_t)seconds << 8) ^ UINT64_C(1) << 63), 7);
    buffer_append_number(out, __builtin_bswap32(nanoseconds), 4);
}

static void append_ascending(Buffer *out, const Value *value) {
    if (value->kind == KIND_UNTYPED && append_untyped_number(out, value->text))
        return;
    if (kind_is_text(value->kind)) {
        buffer_append_byte(out, RANK_TEXT);
        append_text(out, value->text);
    } else if (kind_is_number(value->kind)) {
        append_number(out, value);
    } else if (value->kind == KIND_BOOLEAN) {
        buffer_append_number(out, RANK_BOOLEAN | (uint64_t)value->integer << 8, 2);
    } else if (kind_is_nested(value->kind)) {
        buffer_append_byte(out, (uint8_t)(RANK_NESTED + value->kind - KIND_STRUCT));
        for (Cursor items = cursor_over(value->text); cursor_left(&items);) {
            Value item = value_decode(&items);
            append_ascending(out, &item);
        }
        buffer_append_byte(out, 0);
    } else if (value->kind == KIND_NULL) {
        buffer_append_byte(out, RANK_NULL);
    } else {
        append_time(out, value);
    }
}

void order_append_key(Buffer *out, const Value *value, bool descending) {
    size_t start = out->size;
    append_ascending(out, value);
    if (descending && value->kind != KIND_NULL)
        invert(out, start);
}

static int compare_untyped(Slice a, Slice b) {
    int64_t x, y;
    unsigned x_scale, y_scale;
    Numeral first, second;
    int order;
    if (number_parse_plain(a.data, a.size, &x, &x_scale) && number_parse_plain(b.data, b.size, &y, &y_scale)) {
        order = x_scale == y_scale ? COMPARE(x, y) : number_compare(x, x_scale, y, y_scale);
    } else {
        bool a_is_number = numeral_parse(a, &first), b_is_number = numeral_parse(b, &second);
        order = a_is_number && b_is_number ? numeral_compare(&first, &second) : b_is_number - a_is_number;
    }
    return order ? order : slice_compare(a, b);
}

int order_compare(const Value *a, const Value *b, Buffer *scratch) {
    if (a->kind == b->kind && kind_is_text(a->kind))
        return a->kind == KIND_UNTYPED ? compare_untyped(a->text, b->text) : slice_compare(a->text, b->text);
    if (a->kind == b->kind && kind_is_real(a->kind))
        return real_compare(a->real, b->real);
    if ((a->kind == b->kind || (kind_is_exact(a->kind) && kind_is_exact(b->kind))) && kind_is_counted(a->kind) &&
        !a->wide && !b->wide)
        return a->scale == b->scale ? COMPARE(a->integer, b->integer)
                                    : number_compare(a->integer, a->scale, b->integer, b->scale);
    /* Mixed and nested values are rare, so they go by their keys. */
    scratch->size = 0;
    append_ascending(scratch, a);
    size_t middle = scratch->size;
    append_ascending(scratch, b);
    Slice both = buffer_slice(scratch);
    return slice_compare((Slice){both.data, middle}, slice_from(both, middle));
}
