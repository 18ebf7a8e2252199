/* One value of any kind: the general, slower form of what vectors hold. */
#ifndef TUPLE_VALUE_H
#define TUPLE_VALUE_H

#include "base/calendar.h"
#include "base/number.h"
#include "base/zone.h"
#include "tuple/type.h"

/* It borrows its text. A nested value's text is its tagged items. */
typedef struct {
    Kind kind;
    uint8_t scale;
    bool wide;   /* an exact number of more than 38 digits, held as text */
    bool absent; /* a null that stands for a key that its record did not have */
    union {
        Int128 integer; /* booleans; numbers and seconds, times ten to the scale; days */
        double real;
        Slice text;
    };
} Value;

/*
 * Values are made as three words. From a compound literal GCC would write narrow pieces and read them back wide, which
 * stalls the processor.
 */
static inline Value value_of_words(uint64_t head, uint64_t low, uint64_t high) {
    _Static_assert(offsetof(Value, scale) == 4 && offsetof(Value, absent) == 6 && sizeof(Value) == 24, "the layout");
    const uint64_t words[] = {head, low, high};
    Value value;
    memcpy(&value, words, sizeof value);
    return value;
}

/* For a value that was only just written. */
static inline Value value_copy(const Value *value) {
    return value_of_words(load64(value), (uintptr_t)value->text.data, value->text.size);
}

static inline Value value_null(bool absent) { return value_of_words((uint64_t)absent << 48, 0, 0); }

static inline Value value_counted(Kind kind, Int128 integer, unsigned scale) {
    return value_of_words(kind | (uint64_t)(uint8_t)scale << 32, (uint64_t)integer, (uint64_t)(integer >> 64));
}

static inline Value value_real(Kind kind, double real) { return value_of_words(kind, load64(&real), 0); }

static inline Value value_long(int64_t integer) { return value_counted(KIND_LONG, integer, 0); }

static inline Value value_boolean(bool truth) { return value_counted(KIND_BOOLEAN, truth, 0); }

static inline Value value_double(double real) { return value_real(KIND_DOUBLE, real); }

static inline Value value_text(Kind kind, Slice text) { return value_of_words(kind, (uintptr_t)text.data, text.size); }

static inline bool value_has_text(const Value *value) { return value->kind >= KIND_UNTYPED || value->wide; }

/* Whether an integer and scale are within what the kind allows. */
bool value_in_range(Kind kind, Int128 integer, unsigned scale);

/* The tagged encoding. Short text has its size in its tag. */
enum { TAG_SHORT_UNTYPED = 0x80, TAG_SHORT_STRING = 0xc0, SHORT_LIMIT = 64 };

/* 0 if the kind has no short form. */
static inline unsigned tag_for_short(Kind kind) {
    return kind == KIND_UNTYPED ? TAG_SHORT_UNTYPED : kind == KIND_STRING ? TAG_SHORT_STRING : 0;
}

void value_encode(Buffer *out, const Value *value);
/* Checks the value itself, but not a nested value's items. A fault fails the cursor, and gives null or no text. */
Value value_decode(Cursor *cursor);
/* Whether `bytes` are exactly one sound value, items and all. */
bool value_validate(Slice bytes);
/* Call around the encoding of a nested value's items. A struct's or a map's alternate between keys and values. */
size_t value_begin_nested(Buffer *out, Kind kind);
void value_end_nested(Buffer *out, size_t begun);

/* Reads text as a number: exact unless it has an exponent. */
bool value_parse_number(Slice text, Value *number);
/* Reads text as a scalar type. A time without an offset is in `zone`, unless the type is local. */
bool value_parse(Slice text, const Field *type, const Zone *zone, Value *value);
/* Changes a counted value's scale, rounding half away from zero. False on overflow. */
bool value_rescale(Value *value, unsigned scale);
/* Reads a log's time: as value_parse does, or as a count since 1970 in the unit that its size suggests. */
bool value_parse_log_time(Slice text, const Zone *zone, Value *time);
/* One form for each number and time, whatever its kind and scale were. */
Value value_canonical(Value value);
/* Gives a number or a time the kind and scale of its column, where that loses nothing. */
void value_conform(Value *value, const Field *type);
/* For any number. */
double value_to_double(const Value *number);
/* For a date, a time or a timestamp. */
void value_split_seconds(const Value *value, int64_t *seconds, uint32_t *nanoseconds);
static inline Value value_from_seconds(Kind kind, int64_t seconds, uint32_t nanoseconds, unsigned scale) {
    return value_counted(
        kind, (Int128)seconds * number_powers[scale] + nanoseconds / (uint32_t)number_powers[TIME_MAX_SCALE - scale],
        scale);
}
/* A time without an offset is in `zone`. */
Value value_from_written(const WrittenTime *time, Kind kind, const Zone *zone);
/* A date's midnight or a local timestamp, as an instant. */
Value value_to_instant(const Value *moment, const Zone *zone);

/* Since 1970, for a date or either kind of timestamp. */
static inline Int128 value_to_nanoseconds(const Value *moment, const Zone *zone) {
    Value instant = moment->kind == KIND_TIMESTAMP ? *moment : value_to_instant(moment, zone);
    return instant.integer * number_powers[TIME_MAX_SCALE - instant.scale];
}

/* Two numbers of any kinds. NaN equals itself and is above all else. */
int value_compare_numbers(const Value *a, const Value *b);

static inline int real_compare(double a, double b) {
    bool a_is_nan = a != a, b_is_nan = b != b;
    return a_is_nan || b_is_nan ? COMPARE(a_is_nan, b_is_nan) : COMPARE(a, b);
}

#endif
