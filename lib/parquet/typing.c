#include "parquet/typing.h"

#include "base/text.h"
#include "tuple/json.h"

#include <math.h>

enum { LONG_DIGITS = 18, WIDE_DIGITS = 76, DOUBLE_DIGITS = 15, MICRO = 6, LONGEST_TIME = 35, NANO_SECONDS = 922337203 };

#define BIT(kind) (UINT32_C(1) << (kind))

/* In the order that they are tried. */
static const Kind candidates[] = {KIND_LONG, KIND_DECIMAL,   KIND_DOUBLE,          KIND_BOOLEAN, KIND_DATE,
                                  KIND_TIME, KIND_TIMESTAMP, KIND_LOCAL_TIMESTAMP, KIND_JSON};

static bool has_clock(Kind kind) { return kind == KIND_TIME || kind_is_timestamp(kind); }

bool typing_needs_survey(const Field *declared, bool is_pinned) {
    if (declared->kind == KIND_DECIMAL)
        return !declared->precision || declared->precision > WIDE_DIGITS;
    if (has_clock(declared->kind))
        return !is_pinned && declared->scale > MICRO;
    return declared->kind == KIND_BIGINTEGER || declared->kind == KIND_UNTYPED || declared->kind == KIND_ANY ||
           kind_is_nested(declared->kind);
}

static uint32_t note_digits(Needs *needs, size_t whole, size_t scale) {
    if (whole + scale > NUMBER_MAX_DIGITS)
        return 0;
    needs->whole = MAX(needs->whole, (uint8_t)whole);
    needs->scale = MAX(needs->scale, (uint8_t)scale);
    return BIT(KIND_DECIMAL);
}

/* Each of these returns the kinds that hold the value. */

static uint32_t note_numeral(Needs *needs, const Numeral *numeral) {
    Int128 exact;
    unsigned scale;
    uint32_t fits = 0;
    if (numeral_to_exact(numeral, &exact, &scale))
        fits =
            note_digits(needs, numeral->whole.size, scale) | (!scale && number_fits_long(exact) ? BIT(KIND_LONG) : 0);
    uint8_t text[VALUE_TEXT_MAX + PADDING];
    Numeral back;
    double real = numeral_to_double(numeral);
    if (isfinite(real) && numeral_parse(slice_between(text, number_put_real(text, real, false)), &back) &&
        numeral_compare(numeral, &back) == 0)
        fits |= BIT(KIND_DOUBLE);
    return fits;
}

static uint32_t note_time(Needs *needs, Value time) {
    unsigned scale = time.scale;
    Int128 reach = (Int128)NANO_SECONDS * 10 * number_powers[scale];
    needs->is_far |= time.integer > reach || time.integer < -reach;
    if (scale > MICRO) {
        number_reduce(&time.integer, &scale);
        needs->scale = MAX(needs->scale, (uint8_t)scale);
    }
    return BIT(time.kind);
}

static uint32_t note_untyped(Needs *needs, Slice text) {
    int64_t unscaled;
    unsigned scale;
    Numeral numeral;
    WrittenTime time;
    if (text.size <= DOUBLE_DIGITS && number_parse_plain(text.data, text.size, &unscaled, &scale)) {
        size_t sign = text.data[0] == '-', whole = text.size - sign - scale - (scale > 0);
        if (whole > 1 && text.data[sign] == '0')
            return 0;
        return note_digits(needs, whole, scale) | BIT(KIND_DOUBLE) | (scale ? 0 : BIT(KIND_LONG));
    }
    if (text.size <= LONGEST_TIME && calendar_parse(text, &time)) {
        Kind kind = time.has_offset ? KIND_TIMESTAMP : KIND_LOCAL_TIMESTAMP;
        /* Digits past the ninth would be lost. */
        const uint8_t *point = time.scale == TIME_MAX_SCALE ? memchr(text.data, '.', text.size) : NULL;
        if (point && point + 1 + TIME_MAX_SCALE < text.data + text.size && is_digit(point[1 + TIME_MAX_SCALE]))
            return 0;
        return note_time(needs, value_from_written(&time, kind, NULL)) | (time.has_clock ? 0 : BIT(KIND_DATE));
    }
    if (json_is_number(text) && numeral_parse(text, &numeral))
        return note_numeral(needs, &numeral);
    return slice_is_word(text, "true") || slice_is_word(text, "false") ? BIT(KIND_BOOLEAN) : 0;
}

static uint32_t note_value(Needs *needs, const Value *value) {
    uint8_t text[VALUE_TEXT_MAX + PADDING];
    if (value->kind == KIND_UNTYPED)
        return note_untyped(needs, value->text);
    if (kind_is_exact(value->kind))
        return note_untyped(needs, value->wide
                                       ? value->text
                                       : slice_between(text, number_put_exact(text, value->integer, value->scale)));
    if (has_clock(value->kind))
        return note_time(needs, *value);
    return BIT(kind_is_real(value->kind) ? KIND_DOUBLE : kind_is_nested(value->kind) ? KIND_JSON : value->kind);
}

void typing_note(Needs *needs, const Value *value) {
    needs->has_values = true;
    needs->misfits |= ~note_value(needs, value);
}

static inline bool repeats_row_before(const Vector *vector, uint32_t row) {
    return row && !vector_is_null(vector, row - 1) && vector->spans[row].size == vector->spans[row - 1].size &&
           equal_padded(vector_text(vector, row).data, vector_text(vector, row - 1).data, vector->spans[row].size);
}

/* Of short whole numbers, only the longest says anything. */
void typing_note_column(Needs *needs, const Vector *vector, uint32_t rows) {
    bool is_untyped = vector->layout == LAYOUT_TEXT && vector->kind == KIND_UNTYPED;
    size_t longest = 0;
    for (uint32_t row = 0; row < rows; row++) {
        Slice text = is_untyped ? vector_text(vector, row) : (Slice){0};
        if (text.size - 1 < longest && (text.data[0] != '0' || text.size == 1) &&
            number_parse_short(text.data, text.size) >= 0)
            continue;
        if (vector_is_null(vector, row) || (text.size > 8 && repeats_row_before(vector, row)))
            continue;
        Value value = vector_get(vector, row);
        typing_note(needs, &value);
        if (typing_is_text(needs))
            return;
        if (text.size > longest && text.size <= 8 && number_parse_short(text.data, text.size) >= 0)
            longest = text.size;
    }
}

void typing_merge(Needs *needs, const Needs *more) {
    *needs = (Needs){needs->misfits | more->misfits, MAX(needs->whole, more->whole), MAX(needs->scale, more->scale),
                     needs->has_values || more->has_values, needs->is_far || more->is_far};
}

bool typing_is_text(const Needs *needs) { return !(~needs->misfits & ~(BIT(KIND_STRING) | BIT(KIND_BYTES))); }

/* False if the digits or the range rule the kind out after all. */
static bool size_type(Field *type, const Needs *needs, unsigned declared_scale) {
    if (type->kind == KIND_DECIMAL) {
        type->scale = (uint8_t)MAX(needs->scale, declared_scale);
        type->precision = needs->whole + type->scale > LONG_DIGITS ? NUMBER_MAX_DIGITS : LONG_DIGITS;
        return needs->whole + type->scale <= NUMBER_MAX_DIGITS;
    }
    bool is_fine = needs->scale > MICRO || (declared_scale > MICRO && !needs->is_far);
    type->scale = !has_clock(type->kind) ? 0 : is_fine ? TIME_MAX_SCALE : MICRO;
    return !has_clock(type->kind) || !is_fine || !needs->is_far;
}

Field typing_choose(const Field *declared, const Needs *needs, bool is_pinned) {
    Field type = {
        .name = declared->name, .kind = declared->kind, .scale = declared->scale, .precision = declared->precision};
    if (!typing_needs_survey(declared, is_pinned)) {
        type.scale = has_clock(type.kind) && !is_pinned ? MICRO : type.scale;
        return type;
    }
    bool is_typed = kind_has_scale(declared->kind);
    for (size_t i = 0; i < COUNT_OF(candidates) && (needs->has_values || kind_is_counted(declared->kind)); i++) {
        type = (Field){.name = declared->name, .kind = candidates[i]};
        if ((!is_typed || type.kind == declared->kind) && !(needs->misfits & BIT(type.kind)) &&
            size_type(&type, needs, is_typed && declared->scale != SCALE_VARIES ? declared->scale : 0))
            return type;
    }
    return (Field){.name = declared->name, .kind = KIND_STRING};
}

Physical typing_physical(const Field *stored) {
    switch (stored->kind) {
    case KIND_BOOLEAN: return PHYSICAL_BOOLEAN;
    case KIND_NULL:
    case KIND_INT:
    case KIND_DATE: return PHYSICAL_INT32;
    case KIND_TIME: return stored->scale < MICRO ? PHYSICAL_INT32 : PHYSICAL_INT64;
    case KIND_DECIMAL: return stored->precision > LONG_DIGITS ? PHYSICAL_FIXED : PHYSICAL_INT64;
    case KIND_FLOAT: return PHYSICAL_FLOAT;
    case KIND_DOUBLE: return PHYSICAL_DOUBLE;
    default: return kind_is_text(stored->kind) ? PHYSICAL_BYTES : PHYSICAL_INT64;
    }
}

static bool is_ascii(Slice text) { return text_ascii_size(text) == text.size; }

static Slice make_valid(Slice text, PlainScratch *scratch) {
    if (is_ascii(text))
        return text;
    Buffer *out = &scratch->escaped;
    out->size = 0;
    for (size_t size; text.size; text = slice_from(text, MAX(size, 1))) {
        uint32_t character;
        size = text_decode(text, &character);
        buffer_append(out, text.data, size);
        if (!size)
            buffer_printf(out, "\\x%02x", text.data[0]);
        scratch->context.invalid_text |= !size;
    }
    return buffer_slice(out);
}

static Slice as_text(const Field *stored, const Value *value, PlainScratch *scratch) {
    Slice text = value->text;
    bool quotes = stored->kind == KIND_JSON && value->kind != KIND_JSON;
    if (!kind_is_text(value->kind) || quotes) {
        scratch->text.size = 0;
        (quotes ? value_append_json : value_append_text)(&scratch->text, value, &scratch->context);
        text = buffer_slice(&scratch->text);
    }
    return stored->kind == KIND_BYTES ? text : make_valid(text, scratch);
}

static bool as_counted(const Field *stored, Value *value) {
    if (value->kind == KIND_DATE && stored->kind == KIND_LOCAL_TIMESTAMP)
        *value = value_counted(stored->kind, value->integer * SECONDS_PER_DAY, 0);
    if (value->wide || (value->kind != stored->kind && !(kind_is_exact(value->kind) && kind_is_exact(stored->kind))))
        return false;
    unsigned scale = value->scale;
    if (scale > stored->scale)
        number_reduce(&value->integer, &scale);
    if (scale > stored->scale || (scale < stored->scale && !number_scale_up(&value->integer, stored->scale - scale)))
        return false;
    if (stored->kind == KIND_DECIMAL)
        return MAX(value->integer, -value->integer) < number_power(stored->precision);
    return stored->kind == KIND_INT ? value->integer == (int32_t)value->integer : number_fits_long(value->integer);
}

static bool parse_text(const Field *stored, Value *value) {
    int64_t unscaled;
    unsigned scale;
    WrittenTime time;
    Slice text = value->text;
    if (kind_is_exact(stored->kind) && number_parse_plain(text.data, text.size, &unscaled, &scale)) {
        *value = value_counted(KIND_DECIMAL, unscaled, scale);
        return true;
    }
    if (!kind_is_timestamp(stored->kind))
        return value_parse(text, stored, NULL, value);
    /* An instant and a wall-clock reading do not turn into each other. */
    if (!calendar_parse(text, &time))
        return false;
    *value = value_from_written(&time, time.has_offset ? KIND_TIMESTAMP : KIND_LOCAL_TIMESTAMP, NULL);
    return true;
}

/* Big-endian, in more than 128 bits. */
static bool as_wide_decimal(const Field *stored, const Value *value, PlainScratch *scratch) {
    Numeral numeral;
    if (!numeral_parse(as_text(stored, value, scratch), &numeral))
        return false;
    Significand digits = numeral_significand(&numeral);
    int64_t count = digits.count ? digits.magnitude + stored->scale : 0;
    if (count > stored->precision || count < (int64_t)digits.count)
        return false;
    memset(scratch->number, 0, typing_fixed_size(stored));
    for (size_t i = 0; i < (size_t)count; i++) {
        int carry = (numeral.negative ? -1 : 1) * (i < digits.count ? significand_digit(&digits, i) : 0);
        for (size_t at = typing_fixed_size(stored); at-- > 0; carry >>= 8)
            scratch->number[at] = (uint8_t)(carry += scratch->number[at] * 10);
    }
    return true;
}

bool typing_to_plain(const Field *stored, const Value *given, PlainScratch *scratch, Slice *plain) {
    if (kind_is_text(stored->kind)) {
        *plain = as_text(stored, given, scratch);
        return true;
    }
    if (stored->precision > NUMBER_MAX_DIGITS) {
        *plain = (Slice){scratch->number, typing_fixed_size(stored)};
        return as_wide_decimal(stored, given, scratch);
    }
    Value value = *given;
    if (kind_is_text(value.kind) && !parse_text(stored, &value))
        return false;
    Physical physical = typing_physical(stored);
    static const uint8_t sizes[] = {[PHYSICAL_BOOLEAN] = 1, [PHYSICAL_INT32] = 4,  [PHYSICAL_INT64] = 8,
                                    [PHYSICAL_FLOAT] = 4,   [PHYSICAL_DOUBLE] = 8, [PHYSICAL_FIXED] = 16};
    *plain = (Slice){scratch->number, sizes[physical]};
    if (!(kind_is_real(stored->kind) ? kind_is_number(value.kind) : as_counted(stored, &value)))
        return false;
    if (physical == PHYSICAL_FIXED) {
        store64(scratch->number, __builtin_bswap64((uint64_t)(value.integer >> 64)));
        store64(scratch->number + 8, __builtin_bswap64((uint64_t)value.integer));
    } else if (physical == PHYSICAL_FLOAT) {
        store64(scratch->number, load32(&(float){(float)value_to_double(&value)}));
    } else {
        store64(scratch->number,
                physical == PHYSICAL_DOUBLE ? load64(&(double){value_to_double(&value)}) : (uint64_t)value.integer);
    }
    return true;
}

/* Short numbers are most of a table, and need none of the general conversion. */
static inline bool scale_plain_number(const Field *stored, Slice text, int64_t *number) {
    unsigned scale;
    return number_parse_plain(text.data, text.size, number, &scale) && scale <= stored->scale &&
           text.size + stored->scale - scale <= (stored->precision ? stored->precision : LONG_DIGITS) &&
           !__builtin_mul_overflow(*number, number_powers[stored->scale - scale], number);
}

bool typing_column_to_plain(const Field *stored, const Vector *vector, uint32_t rows, PlainScratch *scratch,
                            Slice *plains, Arena *arena) {
    bool has_text = vector->layout == LAYOUT_TEXT,
         is_long = kind_is_exact(stored->kind) && typing_physical(stored) == PHYSICAL_INT64;
    bool is_ready =
        has_text &&
        (stored->kind == KIND_BYTES ||
         (stored->kind == KIND_STRING &&
          is_ascii((Slice){vector->base, (size_t)vector->spans[rows - 1].start + vector->spans[rows - 1].size})));
    int64_t *numbers = ARENA_ARRAY(arena, int64_t, rows);
    for (uint32_t row = 0; numbers && row < rows; row++) {
        Slice *plain = &plains[row];
        if (vector_is_null(vector, row)) {
            *plain = (Slice){0};
        } else if (is_ready) {
            *plain = vector_text(vector, row);
        } else if (has_text && is_long && scale_plain_number(stored, vector_text(vector, row), &numbers[row])) {
            *plain = (Slice){(const uint8_t *)&numbers[row], 8};
        } else if (has_text && repeats_row_before(vector, row)) {
            *plain = plain[-1];
        } else {
            Value value = vector_get(vector, row);
            if (!typing_to_plain(stored, &value, scratch, plain)) {
                scratch->misfit = value;
                return false;
            }
            numbers[row] = (int64_t)load64(plain->data);
            plain->data = plain->size <= 8 ? (const void *)&numbers[row] : arena_copy(arena, plain->data, plain->size);
            if (!plain->data)
                return false;
        }
    }
    return numbers;
}
