/* Casts, and the functions that choose among their arguments. */
#include "colscan/compare.h"
#include "colscan/function.h"

#include <math.h>
#include <stdio.h>

static bool to_exact(Value number, const Field *type, Value *result) {
    uint8_t text[NUMBER_TEXT_MAX];
    if (kind_is_real(number.kind)) {
        /* As in DuckDB, a float rounds to the even integer, and to a decimal by way of its scale. */
        double real = number.real;
        if (type->scale != SCALE_VARIES)
            real = type->kind == KIND_DECIMAL ? round(real * (double)number_power(type->scale)) : nearbyint(real);
        if (!(fabs(real) < 1e38))
            return false;
        if (type->scale == SCALE_VARIES)
            return value_parse(slice_between(text, number_put_real(text, real, number.kind == KIND_FLOAT)), type, NULL,
                               result) &&
                   !result->wide;
        number = value_counted(KIND_DECIMAL, (Int128)real, type->scale);
    }
    *result = number;
    result->kind = type->kind;
    if (number.wide)
        return value_parse(number.text, type, NULL, result);
    if (!value_rescale(result, type->scale == SCALE_VARIES ? number.scale : type->scale))
        return false;
    return !type->precision || type->precision > NUMBER_MAX_DIGITS ||
           MAX(result->integer, -result->integer) < number_power(type->precision);
}

static bool number_to(Value number, const Field *type, Value *result) {
    if (kind_is_exact(type->kind))
        return to_exact(number, type, result);
    double real = value_to_double(&number);
    *result = type->kind == KIND_BOOLEAN ? value_boolean(real != 0)
                                         : value_real(type->kind, type->kind == KIND_FLOAT ? (float)real : real);
    return type->kind == KIND_BOOLEAN ||
           (kind_is_real(type->kind) && (!isinf(result->real) || (isinf(real) && !number.wide)));
}

static bool moment_to(const Value *moment, Kind kind, const Zone *zone, Value *result) {
    int64_t seconds;
    uint32_t nanoseconds;
    value_split_seconds(moment, &seconds, &nanoseconds);
    seconds += moment->kind == KIND_TIMESTAMP ? zone_offset(zone, seconds) : 0;
    int64_t day = floor_divide(seconds, SECONDS_PER_DAY);
    seconds -= kind == KIND_TIME ? day * SECONDS_PER_DAY : 0;
    if (kind == KIND_TIMESTAMP)
        *result = value_to_instant(moment, zone);
    else
        *result = kind == KIND_DATE ? value_counted(kind, day, 0)
                                    : value_from_seconds(kind, seconds, nanoseconds, moment->scale);
    return (kind == KIND_TIME || kind_is_moment(kind)) && value_in_range(kind, result->integer, result->scale);
}

static bool convert(Value value, const Field *type, const Zone *zone, Value *result) {
    if (kind_is_text(value.kind)) {
        int64_t unscaled;
        unsigned scale;
        if (kind_is_number(type->kind) && number_parse_plain(value.text.data, value.text.size, &unscaled, &scale) &&
            unscaled)
            return number_to(value_counted(KIND_DECIMAL, unscaled, scale), type, result);
        if (value_parse(value.text, type, zone, result))
            return true;
        /* A cast may round and cut where a declared type may not. */
        Slice text = value.text;
        if (!(kind_is_exact(type->kind) ? value_parse_number(text, &value)
                                        : value_parse(text, &(Field){.kind = KIND_LOCAL_TIMESTAMP}, zone, &value)))
            return false;
    }
    if (value.kind == KIND_BOOLEAN)
        value.kind = KIND_LONG;
    if (kind_is_number(value.kind))
        return number_to(value, type, result);
    *result = value;
    return kind_is_moment(value.kind) ? moment_to(&value, type->kind, zone, result) : value.kind == type->kind;
}

static bool cast(Call *call, Value *result) {
    const Field *type = &call->expr->type;
    if (kind_is_text(type->kind)) {
        *result = call->args[0];
        bool made = coerce_text(call->evaluator, result);
        result->kind = type->kind;
        return made;
    }
    if (convert(call->args[0], type, call->evaluator->program->zone, result))
        return true;
    *result = (Value){0};
    if (call->variant)
        return true;
    char cause[100];
    snprintf(cause, sizeof cause, "does not fit the type %s; try_cast makes such values null", kind_name(type->kind));
    return evaluator_reject(call->evaluator, call->expr->args[0], &call->args[0], cause);
}

static Field infer_cast(const Binding *binding, const Expr *expr, Arena *arena) {
    (void)binding, (void)arena;
    return expr->type;
}

static bool are_equal(Call *call, bool *equal) {
    const Value *args = call->args;
    int order = args[0].kind != args[1].kind;
    bool compared =
        !args[0].kind || !args[1].kind ||
        compare_values(call->evaluator, call->expr->args[0], args[0], call->expr->args[1], args[1], false, &order);
    *equal = !order;
    return compared;
}

static bool not_distinct(Call *call, Value *result) {
    bool equal, compared = are_equal(call, &equal);
    *result = value_boolean(equal);
    return compared;
}

static bool null_if(Call *call, Value *result) {
    bool equal, compared = are_equal(call, &equal);
    if (!equal && call->args[0].kind)
        *result = call->args[0];
    return compared;
}

static Field infer_first(const Binding *binding, const Expr *expr, Arena *arena) {
    (void)arena;
    return *function_argument_type(binding, expr, 0);
}

static bool extreme(Call *call, Value *result) {
    Expr *const *args = call->expr->args;
    for (uint32_t i = 0, best = 0; i < call->expr->count; i++) {
        int order = call->variant;
        if (call->args[i].kind && result->kind &&
            !compare_values(call->evaluator, args[i], call->args[i], args[best], *result, true, &order))
            return false;
        if (call->args[i].kind && order == call->variant)
            *result = call->args[best = i];
    }
    value_conform(result, &call->evaluator->binding->types[call->expr->id]);
    return true;
}

static bool is_counted_as(const Vector *vector, const Field *type) {
    return vector->layout == LAYOUT_INTEGER && !vector->nulls &&
           (vector->kind == type->kind ? vector->scale == type->scale
                                       : vector->kind == KIND_INT && type->kind == KIND_LONG);
}

static bool extreme_at_once(Evaluator *evaluator, const Expr *expr, Vector *args, Selection rows, Vector *result) {
    const Field *type = &evaluator->binding->types[expr->id];
    const Vector *a = args, *b = &args[expr->count - 1];
    if (!is_counted_as(a, type) || !is_counted_as(b, type))
        return false;
    const bool wants_greatest = expr->function->variant > 0;
    int64_t *out = ARENA_ARRAY(evaluator->arena, int64_t, selection_extent(rows));
    for (uint32_t i = 0; out && i < rows.count; i++) {
        int64_t x = a->integers[rows.rows[i]], y = b->integers[rows.rows[i]];
        out[rows.rows[i]] = wants_greatest ? MAX(x, y) : MIN(x, y);
    }
    *result = (Vector){.layout = LAYOUT_INTEGER, .kind = type->kind, .scale = type->scale, .integers = out};
    return out;
}

const Function cast_functions[] = {
    {"cast", 1, 1, "*", cast, .infer = infer_cast},
    {"try_cast", 1, 1, "*", cast, .variant = true, .infer = infer_cast},
    {"not distinct", 2, 2, "*", not_distinct, KIND_BOOLEAN, .sees_nulls = true},
    {"nullif", 2, 2, "*", null_if, .infer = infer_first, .sees_nulls = true},
    {"greatest", 1, FUNCTION_MAX_ARGUMENTS, "*", extreme, .variant = 1, .infer = binding_common_type,
     .vectorised = extreme_at_once, .sees_nulls = true},
    {"least", 1, FUNCTION_MAX_ARGUMENTS, "*", extreme, .variant = -1, .infer = binding_common_type,
     .vectorised = extreme_at_once, .sees_nulls = true},
    {0},
};
