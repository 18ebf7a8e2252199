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

/* What follows a chunk of digits: more of them, or how the spelling compares with the same integer's plain one. */
typedef enum { SPELLED_LOWER, SPELLED_PLAIN, SPELLED_HIGHER, MORE_DIGITS } Sequel;

enum { CHUNK_DIGITS = 9, CHUNK_LIMIT = 1000000000, WORD_DIGITS = 2 * CHUNK_DIGITS };

static void invert(Buffer *out, size_t from) {
    for (size_t i = from; i < out->size; i++)
        out->data[i] ^= 0xff;
}

/* Bytes 0 and 1 are escaped, so that 0 can end the text. */
static void append_text(Buffer *out, Slice text) {
    uint8_t *to = buffer_reserve(out, 2 * text.size + 1);
    if (!to)
        return;
    for (size_t at = 0; at < text.size;) {
        Bytes bytes = *(const Bytes *)(text.data + at);
        size_t plain = MIN(bytes_first_set((Bytes)(bytes <= 1)), text.size - at);
        *(Bytes *)to = bytes;
        to += plain;
        at += plain;
        if (at < text.size && UNLIKELY(plain < sizeof bytes)) {
            *to++ = 1;
            *to++ = text.data[at++] + 1;
        }
    }
    *to = 0;
    buffer_end_at(out, to + 1);
}

static inline uint8_t number_rank(int64_t magnitude, bool is_zero, bool negative) {
    int distance = is_zero ? 0 : (int)(1 + MAGNITUDE_LIMIT + magnitude);
    return (uint8_t)(RANK_ZERO + (negative ? -distance : distance));
}

/* More digits make a negative number smaller, so there they sort before the spellings. */
static inline uint8_t *put_chunk(uint8_t *to, uint32_t digits, bool negative, Sequel sequel) {
    store32(to, __builtin_bswap32((negative ? CHUNK_LIMIT - digits : digits) * 4 + (sequel + negative) % 4));
    return to + 4;
}

/* The magnitude, then the digits in chunks. Zero has one chunk. */
static void append_significand(Buffer *out, const Significand *digits, bool negative, Sequel spelling) {
    uint8_t *to = buffer_reserve(out, 16 + digits->count / 2);
    if (!to)
        return;
    int64_t clamped = MIN(MAX(digits->magnitude, -MAGNITUDE_LIMIT), MAGNITUDE_LIMIT);
    negative &= digits->count > 0;
    *to++ = number_rank(clamped, !digits->count, negative);
    if (digits->count && (clamped == MAGNITUDE_LIMIT || clamped == -MAGNITUDE_LIMIT)) {
        store64(to, __builtin_bswap64((uint64_t)digits->magnitude ^ UINT64_C(1) << 63) ^ (0 - (uint64_t)negative));
        to += 8;
    }
    for (size_t first = 0; !first || first < digits->count; first += CHUNK_DIGITS) {
        uint32_t chunk = 0;
        for (size_t i = first; i < first + CHUNK_DIGITS; i++)
            chunk = 10 * chunk + (i < digits->count ? significand_digit(digits, i) : 0);
        to = put_chunk(to, chunk, negative, first + CHUNK_DIGITS < digits->count ? MORE_DIGITS : spelling);
    }
    buffer_end_at(out, to);
}

static inline bool fits_word(Int128 unscaled, unsigned scale) {
    return unscaled > -number_powers[WORD_DIGITS] && unscaled < number_powers[WORD_DIGITS] && scale <= WORD_DIGITS;
}

/* The same key without going through text, for a number that fits_word. */
static inline void append_word(Buffer *out, int64_t unscaled, unsigned scale, Sequel spelling) {
    uint8_t *to = buffer_reserve(out, 16);
    if (!to)
        return;
    const bool negative = unscaled < 0;
    const int64_t size = negative ? -unscaled : unscaled;
    int count = (64 - __builtin_clzll((uint64_t)size | 1)) * 1233 >> 12; /* times the logarithm of 2 */
    count += size >= number_powers[count];
    uint64_t digits = (uint64_t)(size * number_powers[WORD_DIGITS - count]);
    uint32_t rest = (uint32_t)(digits % CHUNK_LIMIT);
    *to++ = number_rank(count - (int)scale, !size, negative);
    to = put_chunk(to, (uint32_t)(digits / CHUNK_LIMIT), negative, rest ? MORE_DIGITS : spelling);
    buffer_end_at(out, rest ? put_chunk(to, rest, negative, spelling) : to);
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

/* Without a needless zero in front, a number is spelled plainly unless it has a point. */
static bool append_usual_numeral(Buffer *out, Slice text) {
    int64_t unscaled;
    unsigned scale;
    if (!number_parse_plain(text.data, text.size, &unscaled, &scale))
        return false;
    const uint8_t *first = text.data + (text.data[0] == '-');
    if (*first == '0' && text.size > 1 && (!unscaled || !scale || first[1] != '.'))
        return false;
    append_word(out, unscaled, scale, scale ? SPELLED_HIGHER : SPELLED_PLAIN);
    if (scale)
        append_text(out, text);
    return true;
}

static bool append_numeral(Buffer *out, Slice text) {
    Numeral numeral;
    if (!numeral_parse(text, &numeral))
        return false;
    Significand digits = numeral_significand(&numeral);
    int order = compare_with_plain(&digits, numeral.negative, text);
    append_significand(out, &digits, numeral.negative, (Sequel)(SPELLED_PLAIN + order));
    if (order)
        append_text(out, text);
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
    Numeral numeral;
    numeral_parse(text, &numeral);
    Significand digits = numeral_significand(&numeral);
    append_significand(out, &digits, numeral.negative, SPELLED_PLAIN);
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
    if (value->kind == KIND_UNTYPED && (append_usual_numeral(out, value->text) || append_numeral(out, value->text)))
        return;
    if (kind_is_exact(value->kind) && !value->wide && fits_word(value->integer, value->scale)) {
        append_word(out, (int64_t)value->integer, value->scale, SPELLED_PLAIN);
    } else if (kind_is_text(value->kind)) {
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
