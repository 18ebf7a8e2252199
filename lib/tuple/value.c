/* Reading, converting and ordering single values. */
#include "tuple/value.h"

#include <math.h>

bool value_in_range(Kind kind, Int128 integer, unsigned scale) {
    if (scale > (kind == KIND_DECIMAL ? NUMBER_MAX_DIGITS : kind_has_scale(kind) ? TIME_MAX_SCALE : 0))
        return false;
    switch (kind) {
    case KIND_BOOLEAN: return integer == 0 || integer == 1;
    case KIND_INT:
    case KIND_DATE: return integer == (int32_t)integer;
    case KIND_LONG: return number_fits_long(integer);
    case KIND_BIGINTEGER:
    case KIND_DECIMAL:
        return number_fits_long(integer) ||
               (integer < number_power(NUMBER_MAX_DIGITS) && integer > -number_power(NUMBER_MAX_DIGITS));
    case KIND_TIME: return integer >= 0 && integer <= (Int128)SECONDS_PER_DAY * number_powers[scale];
    case KIND_TIMESTAMP:
    case KIND_LOCAL_TIMESTAMP: {
        Int128 limit = (Int128)number_powers[scale] << 55;
        return integer > -limit && integer < limit;
    }
    default: return false;
    }
}

bool value_parse_number(Slice text, Value *number) {
    Numeral numeral;
    Int128 unscaled;
    unsigned scale;
    if (!numeral_parse(text, &numeral))
        return false;
    if (numeral.has_exponent) {
        *number = value_double(numeral_to_double(&numeral));
        return isfinite(number->real);
    }
    Kind kind = numeral.fraction.size ? KIND_DECIMAL : KIND_BIGINTEGER;
    if (!numeral_to_exact(&numeral, &unscaled, &scale))
        *number = (Value){.kind = kind, .wide = true, .text = slice_trim(text)};
    else
        *number = value_counted(!scale && number_fits_long(unscaled) ? KIND_LONG : kind, unscaled, scale);
    return true;
}

bool value_rescale(Value *value, unsigned scale) {
    if (scale >= value->scale) {
        if (!number_scale_up(&value->integer, scale - value->scale))
            return false;
    } else {
        Int128 unit = number_power(value->scale - scale), rest = value->integer % unit;
        value->integer = value->integer / unit + (rest >= unit / 2) - (rest <= -unit / 2);
    }
    value->scale = (uint8_t)scale;
    return value_in_range(value->kind, value->integer, scale);
}

/* Takes 1.50 or 1e3 for whatever exact type holds its value, and never rounds. */
static bool parse_exact(Slice text, const Field *type, Value *value) {
    Numeral numeral;
    if (!numeral_parse(text, &numeral))
        return false;
    Significand digits = numeral_significand(&numeral);
    int64_t needed = digits.count ? MAX((int64_t)digits.count - digits.magnitude, 0) : 0;
    int64_t whole = digits.count ? MAX(digits.magnitude, 0) : 0;
    int64_t scale =
        type->scale != SCALE_VARIES ? type->scale : MAX(needed, (int64_t)numeral.fraction.size - numeral.exponent);
    if (needed > scale || (type->precision && whole + scale > type->precision))
        return false;
    if (whole + scale > NUMBER_MAX_DIGITS) {
        *value = (Value){.kind = type->kind, .wide = true, .text = slice_trim(text)};
        return type->kind >= KIND_BIGINTEGER && !numeral.has_exponent &&
               (type->kind == KIND_DECIMAL || !numeral.has_point);
    }
    Int128 unscaled = 0;
    for (size_t i = 0; i < digits.count; i++)
        unscaled = unscaled * 10 + significand_digit(&digits, i);
    if (digits.count)
        unscaled *= number_power((unsigned)(scale + digits.magnitude - (int64_t)digits.count));
    *value = value_counted(type->kind, numeral.negative ? -unscaled : unscaled, (unsigned)scale);
    return value_in_range(value->kind, value->integer, value->scale);
}

static bool parse_real(Slice text, Kind kind, Value *value) {
    Numeral numeral;
    *value = (Value){.kind = kind};
    if (numeral_parse(text, &numeral)) {
        value->real = numeral_to_double(&numeral);
        value->real = kind == KIND_FLOAT ? (float)value->real : value->real;
        return isfinite(value->real);
    }
    text = slice_trim(text);
    bool negative = slice_starts_with(text, slice_of("-"));
    text = slice_from(text, negative || slice_starts_with(text, slice_of("+")));
    value->real = slice_is_word(text, "nan") ? NAN : negative ? -INFINITY : INFINITY;
    return isnan(value->real) || slice_is_word(text, "inf") || slice_is_word(text, "infinity");
}

static bool parse_boolean(Slice text, Value *value) {
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (slice_is_word(slice_trim(text), words[i])) {
            *value = value_boolean(i % 2);
            return true;
        }
    return false;
}

Value value_from_written(const WrittenTime *time, Kind kind, const Zone *zone) {
    int64_t seconds = time->seconds - time->offset;
    if (kind == KIND_TIMESTAMP && !time->has_offset)
        seconds = zone_to_instant(zone, seconds);
    if (kind == KIND_LOCAL_TIMESTAMP && time->has_offset)
        seconds += zone_offset(zone, seconds);
    return value_counted(kind, (Int128)seconds * number_powers[time->scale] + time->fraction, time->scale);
}

static bool parse_time(Slice text, Kind kind, const Zone *zone, Value *value) {
    WrittenTime time;
    if (!(kind == KIND_TIME ? calendar_parse_clock : calendar_parse)(text, &time))
        return false;
    if (kind == KIND_DATE) {
        *value = value_counted(kind, floor_divide(time.seconds, SECONDS_PER_DAY), 0);
        return time.seconds % SECONDS_PER_DAY == 0 && !time.fraction;
    }
    *value = value_from_written(&time, kind, zone);
    return value_in_range(kind, value->integer, value->scale);
}

bool value_parse(Slice text, const Field *type, const Zone *zone, Value *value) {
    if (kind_is_exact(type->kind))
        return parse_exact(text, type, value);
    if (kind_is_real(type->kind))
        return parse_real(text, type->kind, value);
    if (type->kind == KIND_BOOLEAN)
        return parse_boolean(text, value);
    if (kind_is_counted(type->kind))
        return parse_time(text, type->kind, zone, value);
    *value = value_text(type->kind == KIND_ANY ? KIND_UNTYPED : type->kind, text);
    return kind_is_text(value->kind);
}

bool value_parse_log_time(Slice text, const Zone *zone, Value *time) {
    static const Field count = {.kind = KIND_DECIMAL, .scale = SCALE_VARIES};
    if (parse_time(text, KIND_TIMESTAMP, zone, time))
        return true;
    if (!parse_exact(text, &count, time) || time->wide || time->scale > 18 || time->integer < 0)
        return false;
    /* Seconds, milliseconds, microseconds or nanoseconds: only one of them gives a year from 1973 to 5138. */
    for (Int128 whole = time->integer / number_powers[time->scale]; whole >= 100000000000; whole /= 1000)
        time->scale += 3;
    time->kind = KIND_TIMESTAMP;
    return value_rescale(time, MIN(time->scale, TIME_MAX_SCALE));
}

Value value_canonical(Value value) {
    if (kind_is_real(value.kind)) {
        if (fabs(value.real) < 0x1p53 && value.real == floor(value.real))
            return value_long((int64_t)value.real);
        return value_double(isnan(value.real) ? NAN : value.real);
    }
    if (!kind_is_counted(value.kind) || value.wide)
        return value;
    unsigned scale = value.scale;
    number_reduce(&value.integer, &scale);
    value.scale = (uint8_t)scale;
    if (kind_is_exact(value.kind))
        value.kind = scale ? KIND_DECIMAL : number_fits_long(value.integer) ? KIND_LONG : KIND_BIGINTEGER;
    return value;
}

void value_conform(Value *value, const Field *type) {
    if (kind_is_number(value->kind) && kind_is_real(type->kind)) {
        *value = value_real(type->kind, value_to_double(value));
        return;
    }
    Value changed = *value;
    bool related = value->kind == type->kind || (kind_is_exact(value->kind) && kind_is_exact(type->kind));
    unsigned scale = type->scale == SCALE_VARIES ? value->scale : type->scale;
    changed.kind = type->kind;
    if (related && kind_is_counted(value->kind) && !value->wide && scale >= value->scale &&
        value_rescale(&changed, scale))
        *value = changed;
}

double value_to_double(const Value *number) {
    Numeral numeral;
    if (number->wide)
        return numeral_parse(number->text, &numeral) ? numeral_to_double(&numeral) : NAN;
    return kind_is_real(number->kind) ? number->real : number_to_double(number->integer, number->scale);
}

void value_split_seconds(const Value *value, int64_t *seconds, uint32_t *nanoseconds) {
    int64_t unit = number_powers[value->scale];
    if (value->kind == KIND_DATE) {
        *seconds = (int64_t)value->integer * SECONDS_PER_DAY;
        *nanoseconds = 0;
        return;
    }
    if (number_fits_long(value->integer))
        *seconds = floor_divide((int64_t)value->integer, unit);
    else
        *seconds = (int64_t)(value->integer / unit - (value->integer % unit < 0));
    *nanoseconds =
        (uint32_t)((value->integer - (Int128)*seconds * unit) * number_powers[TIME_MAX_SCALE - value->scale]);
}

Value value_to_instant(const Value *moment, const Zone *zone) {
    if (moment->kind == KIND_TIMESTAMP)
        return *moment;
    int64_t seconds;
    uint32_t nanoseconds;
    value_split_seconds(moment, &seconds, &nanoseconds);
    return value_from_seconds(KIND_TIMESTAMP, zone_to_instant(zone, seconds), nanoseconds, moment->scale);
}

static Numeral exact_numeral(const Value *number, uint8_t *room) {
    Numeral numeral;
    numeral_parse(number->wide ? number->text
                               : slice_between(room, number_put_exact(room, number->integer, number->scale)),
                  &numeral);
    return numeral;
}

int value_compare_numbers(const Value *a, const Value *b) {
    if (kind_is_real(a->kind) || kind_is_real(b->kind))
        return real_compare(value_to_double(a), value_to_double(b));
    if (!a->wide && !b->wide)
        return number_compare(a->integer, a->scale, b->integer, b->scale);
    uint8_t room[2][NUMBER_TEXT_MAX];
    Numeral x = exact_numeral(a, room[0]), y = exact_numeral(b, room[1]);
    return numeral_compare(&x, &y);
}
