#include "parquet/typing.h"

#include "tuple/json.h"
#include "tuple/value_text.h"

#include <math.h>

enum { WIDE_DIGITS = 76 };

#define BIT(kind) (UINT32_C(1) << (kind))

/* In the order that they are tried. */
static const Kind candidates[] = {KIND_LONG, KIND_DECIMAL,   KIND_DOUBLE,          KIND_BOOLEAN, KIND_DATE,
                                  KIND_TIME, KIND_TIMESTAMP, KIND_LOCAL_TIMESTAMP, KIND_JSON};

static bool has_clock(Kind kind) { return kind == KIND_TIME || kind_is_timestamp(kind); }

bool typing_needs_survey(const Field *declared, bool is_pinned) {
    if (declared->kind == KIND_DECIMAL)
        return !declared->precision || declared->precision > WIDE_DIGITS;
    if (has_clock(declared->kind))
        return !is_pinned && declared->scale > TYPING_MICRO;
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
    Int128 reach = (Int128)TYPING_NANO_SECONDS * number_powers[scale];
    needs->is_far |= time.integer > reach || time.integer < -reach;
    if (scale > TYPING_MICRO) {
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
    if (text.size <= TYPING_DOUBLE_DIGITS && number_parse_plain(text.data, text.size, &unscaled, &scale)) {
        size_t sign = text.data[0] == '-', whole = text.size - sign - scale - (scale > 0);
        if (whole > 1 && text.data[sign] == '0')
            return 0;
        return note_digits(needs, whole, scale) | BIT(KIND_DOUBLE) | (scale ? 0 : BIT(KIND_LONG));
    }
    if (text.size <= TYPING_LONGEST_TIME && calendar_parse(text, &time)) {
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
    if (kind_is_real(value->kind))
        return BIT(KIND_DOUBLE);
    return BIT(kind_is_nested(value->kind) ? KIND_JSON : value->kind);
}

void typing_note(Needs *needs, const Value *value) {
    needs->has_values = true;
    needs->misfits |= ~note_value(needs, value);
}

void typing_note_column(Needs *needs, const Vector *vector, uint32_t rows) {
    bool is_untyped = vector->layout == LAYOUT_TEXT && vector->kind == KIND_UNTYPED;
    for (uint32_t row = 0; row < rows && !typing_is_text(needs); row++) {
        Slice text = is_untyped ? vector_text(vector, row) : (Slice){0};
        int64_t unscaled;
        unsigned scale;
        if (vector_is_null(vector, row) || (is_untyped && number_parse_plain(text.data, text.size, &unscaled, &scale) &&
                                            typing_covers_numeral(needs, text, unscaled, scale)))
            continue;
        Value value = vector_get(vector, row);
        typing_note(needs, &value);
    }
}

bool typing_is_text(const Needs *needs) { return !(~needs->misfits & ~(BIT(KIND_STRING) | BIT(KIND_BYTES))); }

/* False if the digits or the range rule the kind out after all. */
static bool size_type(Field *type, const Needs *needs, unsigned declared_scale) {
    if (type->kind == KIND_DECIMAL) {
        type->scale = (uint8_t)MAX(needs->scale, declared_scale);
        type->precision = needs->whole + type->scale > TYPING_LONG_DIGITS ? NUMBER_MAX_DIGITS : TYPING_LONG_DIGITS;
        return needs->whole + type->scale <= NUMBER_MAX_DIGITS;
    }
    if (!has_clock(type->kind))
        return true;
    bool is_fine = needs->scale > TYPING_MICRO || (declared_scale > TYPING_MICRO && !needs->is_far);
    type->scale = is_fine ? TIME_MAX_SCALE : TYPING_MICRO;
    return !is_fine || !needs->is_far;
}

Field typing_choose(const Field *declared, const Needs *needs, bool is_pinned) {
    Field type = {
        .name = declared->name, .kind = declared->kind, .scale = declared->scale, .precision = declared->precision};
    if (!typing_needs_survey(declared, is_pinned)) {
        type.scale = has_clock(type.kind) && !is_pinned ? TYPING_MICRO : type.scale;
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
    case KIND_TIME: return stored->scale < TYPING_MICRO ? PHYSICAL_INT32 : PHYSICAL_INT64;
    case KIND_DECIMAL: return stored->precision > TYPING_LONG_DIGITS ? PHYSICAL_FIXED : PHYSICAL_INT64;
    case KIND_FLOAT: return PHYSICAL_FLOAT;
    case KIND_DOUBLE: return PHYSICAL_DOUBLE;
    default: return kind_is_text(stored->kind) ? PHYSICAL_BYTES : PHYSICAL_INT64;
    }
}
