#include "parquet/convert.h"

#include "base/cpu.h"
#include "base/text.h"
#include "parquet/page.h"

#include <math.h>

enum { JULIAN_DAY_OF_1970 = 2440588, FIRST_GREGORIAN_DAY = -141427, MAX_DECIMAL_BYTES = 128 };

static void read_byte_arrays(Cursor *values, const uint8_t *base, int64_t *words, size_t count) {
    size_t at = (size_t)(values->at - base), end = (size_t)(values->end - base);
    for (size_t i = 0; i < count && LIKELY(at <= end); i++) {
        uint64_t size = load32(base + at);
        if (words)
            words[i] = (int64_t)((at + 4) | size << 32);
        at += 4 + size;
    }
    cursor_take(values, at - (size_t)(values->at - base));
}

ALWAYS_INLINE bool widen_body(const Element *element, const uint8_t *restrict from, int64_t *restrict words,
                              size_t count) {
    for (size_t i = 0; element->physical == PHYSICAL_FLOAT && i < count; i++) {
        float narrow;
        memcpy(&narrow, from + 4 * i, sizeof narrow);
        memcpy(&words[i], &(double){narrow}, sizeof *words);
    }
    const int64_t mask = element->is_unsigned ? (int64_t)UINT32_MAX : -1;
    for (size_t i = 0; element->physical == PHYSICAL_INT32 && i < count; i++)
        words[i] = (int32_t)load32(from + 4 * i) & mask;
    return true;
}
CPU_CLONES(bool, widen, (const Element *element, const uint8_t *from, int64_t *words, size_t count),
           (element, from, words, count))

void plain_read(const Element *element, Cursor *values, const uint8_t *base, int64_t *words, size_t count) {
    if (element->physical == PHYSICAL_BYTES) {
        read_byte_arrays(values, base, words, count);
        return;
    }
    size_t width = element_width(element);
    const uint8_t *from = cursor_take(values, width * count).data;
    if (!words || values->failed)
        return;
    if (element->physical == PHYSICAL_FIXED || element->physical == PHYSICAL_INT96)
        for (size_t i = 0; i < count; i++)
            words[i] = (int64_t)(((size_t)(from - base) + i * width) | width << 32);
    else if (width == 8)
        memcpy(words, from, 8 * count);
    else
        widen(element, from, words, count);
}

/* Old Spark counted days before October 1582 in the Julian calendar. The date as it was written is kept. */
static int64_t rebase_day(int64_t day) {
    if (day >= FIRST_GREGORIAN_DAY)
        return day;
    int64_t since_march = day + 719470, years = floor_divide(4 * since_march + 3, 1461);
    int64_t in_year = since_march - floor_divide(1461 * years, 4);
    return calendar_to_days((Date){years, 3, 1}) + in_year;
}

static void rebase(Value *value) {
    int64_t seconds;
    uint32_t nanoseconds;
    value_split_seconds(value, &seconds, &nanoseconds);
    int64_t day = floor_divide(seconds, SECONDS_PER_DAY);
    value->integer += (Int128)(rebase_day(day) - day) * (value->kind == KIND_DATE ? 1 : SECONDS_PER_DAY) *
                      number_powers[value->scale];
}

static Value read_int96(const ParquetFile *file, const uint8_t *bytes) {
    int64_t nanoseconds = (int64_t)load64(bytes), day = (int32_t)load32(bytes + 8);
    Value value = value_counted(KIND_LOCAL_TIMESTAMP,
                                (Int128)(day - JULIAN_DAY_OF_1970) * SECONDS_PER_DAY * 1000000000 + nanoseconds, 9);
    /* Spark's own arithmetic, in microseconds, wraps for the years near 290,000. */
    if (!number_fits_long(value.integer / 1000) && day < 0)
        value.integer = (Int128)(int64_t)(value.integer / 1000) * 1000;
    if (file->julian_int96)
        rebase(&value);
    value.kind = file->int96_zone ? KIND_LOCAL_TIMESTAMP : KIND_TIMESTAMP;
    return value_to_instant(&value, file->int96_zone);
}

/* Divides big-endian bytes by ten until nothing is left. */
static bool spell_wide_decimal(Slice bytes, unsigned scale, Value *value, Arena *arena) {
    uint8_t size[MAX_DECIMAL_BYTES];
    bool negative = bytes.data[0] >> 7;
    for (size_t i = bytes.size, carry = negative; i-- > 0; carry >>= 8)
        size[i] = (uint8_t)(carry += negative ? (uint8_t)~bytes.data[i] : bytes.data[i]);
    size_t room = 3 * bytes.size + scale + 4;
    uint8_t *start = arena_allocate(arena, room);
    if (!start)
        return false;
    uint8_t *end = start + room, *text = end;
    for (unsigned digits = 0, rest = 1; rest || digits <= scale; digits++) {
        unsigned remainder = rest = 0;
        for (size_t i = 0; i < bytes.size; i++) {
            remainder = remainder << 8 | size[i];
            rest |= size[i] = (uint8_t)(remainder / 10);
            remainder %= 10;
        }
        if (scale && digits == scale)
            *--text = '.';
        *--text = (uint8_t)('0' + remainder);
    }
    if (negative)
        *--text = '-';
    *value = (Value){.kind = KIND_DECIMAL, .wide = true, .text = slice_between(text, end)};
    return true;
}

static bool read_decimal(Slice bytes, unsigned scale, Value *value, Arena *arena) {
    while (bytes.size > 16 && bytes.data[0] == (bytes.data[1] >> 7 ? 0xff : 0))
        bytes = slice_from(bytes, 1);
    Uint128 number = bytes.size && bytes.data[0] >> 7 ? ~(Uint128)0 : 0;
    for (size_t i = 0; i < MIN(bytes.size, (size_t)16); i++)
        number = number << 8 | bytes.data[i];
    *value = value_counted(KIND_DECIMAL, (Int128)number, scale);
    return (bytes.size <= 16 && value_in_range(KIND_DECIMAL, value->integer, scale)) ||
           (bytes.size - 1 < MAX_DECIMAL_BYTES && spell_wide_decimal(bytes, scale, value, arena));
}

static double read_half(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                 : ldexp(exponent ? fraction + 1024 : fraction, MAX(exponent, 1) - 25);
    return bits >> 15 ? -size : size;
}

static bool spell_uuid(const uint8_t *bytes, Value *value, Arena *arena) {
    uint8_t *text = arena_allocate(arena, 36), *to = text;
    for (int i = 0; text && i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *to++ = '-';
        to = text_put_hex(to, bytes[i]);
    }
    *value = value_text(KIND_STRING, (Slice){text, 36});
    return text;
}

static bool convert_word(const ParquetFile *file, const Leaf *leaf, int64_t word, const uint8_t *base, Value *value,
                         Arena *arena) {
    const Field *type = &leaf->type;
    if (leaf->element->physical <= PHYSICAL_INT64) {
        *value = value_counted(type->kind, type->kind == KIND_BIGINTEGER ? (Int128)(uint64_t)word : word, type->scale);
        if (file->julian_dates && kind_is_moment(type->kind))
            rebase(value);
        return value_in_range(value->kind, value->integer, value->scale);
    }
    Slice bytes = {base + (uint32_t)word, (uint64_t)word >> 32};
    if (type->kind == KIND_DECIMAL)
        return read_decimal(bytes, type->scale, value, arena);
    if (type->kind == KIND_STRING)
        return spell_uuid(bytes.data, value, arena);
    *value =
        type->kind == KIND_FLOAT ? value_real(KIND_FLOAT, read_half(load16(bytes.data))) : read_int96(file, bytes.data);
    return true;
}

/* LAYOUT_TAGGED: each value needs work. */
static Layout layout_as_stored(const ParquetFile *file, const Leaf *leaf) {
    const Element *element = leaf->element;
    Kind kind = leaf->type.kind;
    if (element->physical == PHYSICAL_FLOAT || element->physical == PHYSICAL_DOUBLE)
        return LAYOUT_REAL;
    if (element->physical <= PHYSICAL_INT64) {
        bool is_odd_moment = kind_is_moment(kind) &&
                             (file->julian_dates || element->is_unsigned || (kind != KIND_DATE && !leaf->type.scale));
        bool may_not_fit = kind == KIND_BIGINTEGER || kind == KIND_TIME || leaf->type.scale > NUMBER_MAX_DIGITS;
        return is_odd_moment || may_not_fit ? LAYOUT_TAGGED : LAYOUT_INTEGER;
    }
    return kind == KIND_BYTES || (kind == KIND_STRING && element->logical != LOGICAL_UUID) ? LAYOUT_TEXT
                                                                                           : LAYOUT_TAGGED;
}

bool convert_words(const ParquetFile *file, const Leaf *leaf, int64_t *words, const uint8_t *base, const uint8_t *nulls,
                   Selection rows, Vector *vector, Arena *arena, Error *error) {
    *vector = (Vector){
        layout_as_stored(file, leaf), leaf->type.kind, leaf->type.scale, nulls, .integers = words, .base = base};
    if (vector->layout != LAYOUT_TAGGED)
        return true;
    Value *values = ARENA_ARRAY(arena, Value, rows.count);
    for (uint32_t i = 0; values && i < rows.count; i++) {
        uint32_t row = rows.rows[i];
        values[i] = (Value){0};
        if (!(nulls && nulls[row]) && !convert_word(file, leaf, words[row], base, &values[i], arena))
            return error_set(error, "a value is outside the range of its type, %s", kind_name(leaf->type.kind));
    }
    return (values && vector_from_values(vector, values, rows, arena)) || error_memory(error);
}
