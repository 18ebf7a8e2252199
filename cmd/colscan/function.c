/* The registry of functions, and the loop that calls one for each row. */
#include "colscan/function.h"

enum { MOST_VECTORISED = 2 }; /* arguments */

static const Function *const families[] = {number_functions, text_functions,   pattern_functions,
                                           time_functions,   nested_functions, cast_functions};

const Function *function_find(Slice name) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const Function *function = families[i]; function->name; function++)
            if (slice_is_word(name, function->name))
                return function;
    return NULL;
}

void function_suggest(Suggestion *suggestion) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const Function *function = families[i]; function->name; function++)
            if (is_letter((uint8_t)function->name[0]))
                suggestion_consider(suggestion, slice_of(function->name));
}

bool function_literal(const Expr *expr, uint32_t index, Slice *text, Error *error) {
    const Expr *arg = expr->args[index];
    *text = arg->value.text;
    return (arg->kind == EXPR_CONSTANT && arg->value.kind == KIND_STRING) ||
           error_usage(error, "argument %u must be text in single quotes", index + 1);
}

bool function_overflow(const Call *call) {
    return error_set(call->evaluator->error,
                     "%.*s: overflow: the result is out of range; cast to double for an approximate one",
                     SLICE_ARGS(call->expr->source));
}

static inline bool coerce(Evaluator *evaluator, const Expr *expr, char wanted, Value *value) {
    switch (value->kind == KIND_NULL ? '*' : wanted) {
    case 's': return kind_is_text(value->kind) || coerce_text(evaluator, value);
    case 'n': return coerce_number(evaluator, expr, value);
    case 'i': return coerce_integer(evaluator, expr, value);
    case 't': return coerce_moment(evaluator, expr, value);
    default: return true;
    }
}

/* Returns whether the function is to be called. `settled` marks the constants that are coerced already. */
static inline bool fetch_arguments(Call *call, const Vector *args, uint32_t row, const Value *constants,
                                   uint64_t settled) {
    bool is_null = false;
    for (uint32_t k = 0; k < call->expr->count; k++) {
        if (settled >> k & 1) {
            call->args[k] = constants[k];
        } else if (args[k].layout == LAYOUT_TEXT && !vector_is_null(&args[k], row)) {
            call->args[k] = value_text(args[k].kind, vector_text(&args[k], row));
        } else {
            call->args[k] = vector_get(&args[k], row);
            is_null |= call->args[k].kind == KIND_NULL;
        }
    }
    return !is_null || call->expr->function->sees_nulls;
}

static bool call_for_rows(Evaluator *evaluator, const Expr *expr, const Vector *args, Selection rows, Value *results) {
    const Function *function = expr->function;
    Value constants[FUNCTION_MAX_ARGUMENTS];
    uint64_t settled = 0;
    Call call;
    call.evaluator = evaluator;
    call.expr = expr;
    call.variant = function->variant;
    size_t last = strlen(function->takes) - 1;
    for (uint32_t i = 0; i < rows.count; i++) {
        results[i] = (Value){0};
        if (!fetch_arguments(&call, args, rows.rows[i], constants, settled))
            continue;
        for (uint32_t k = 0; k < expr->count; k++) {
            if (settled >> k & 1)
                continue;
            if (!coerce(evaluator, expr->args[k], function->takes[MIN(k, last)], &call.args[k]))
                return false;
            if (expr->args[k]->kind == EXPR_CONSTANT) {
                constants[k] = call.args[k];
                settled |= UINT64_C(1) << k;
            }
        }
        if (!function->call(&call, &results[i]))
            return false;
    }
    return true;
}

static bool try_vectorised(Evaluator *evaluator, const Expr *expr, const Vector *args, Selection rows, Vector *result) {
    Vector flat[MOST_VECTORISED];
    Selection present = rows;
    for (uint32_t k = 0; k < expr->count; k++) {
        flat[k] = args[k];
        if ((!expr->function->sees_nulls && !vector_drop_nulls(&flat[k], &present, evaluator->arena)) ||
            !vector_flatten(&flat[k], rows, evaluator->arena))
            return false;
    }
    uint8_t *nulls = present.count < rows.count ? arena_allocate(evaluator->arena, selection_extent(rows)) : NULL;
    if (!present.count || (present.count < rows.count && !nulls) ||
        !expr->function->vectorised(evaluator, expr, flat, present, result))
        return false;
    if (!nulls)
        return true;
    memset(nulls, NULL_PLAIN, selection_extent(rows));
    for (uint32_t i = 0; i < present.count; i++)
        nulls[present.rows[i]] = 0;
    result->nulls = nulls;
    return true;
}

bool function_evaluate(Evaluator *evaluator, const Expr *expr, Selection rows, Vector *result) {
    Vector *args = EVALUATOR_ARRAY(evaluator, Vector, expr->count);
    if (!args)
        return false;
    for (uint32_t k = 0; k < expr->count; k++)
        if (!evaluate(evaluator, expr->args[k], rows, &args[k]))
            return false;
    if (expr->function->vectorised && expr->count <= MOST_VECTORISED &&
        try_vectorised(evaluator, expr, args, rows, result))
        return true;
    Value *results = EVALUATOR_ARRAY(evaluator, Value, rows.count);
    return results && call_for_rows(evaluator, expr, args, rows, results) &&
           evaluator_check(evaluator, vector_from_values(result, results, rows, evaluator->arena));
}
