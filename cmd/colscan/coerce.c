/* Giving a value the type that an operation needs, or saying why it cannot have it. */
#include "base/text.h"
#include "colscan/evaluate.h"

bool evaluator_reject(Evaluator *evaluator, const Expr *expr, const Value *value, const char *cause) {
    Buffer text = {0};
    value_append_text(&text, value, &(TextContext){0});
    Excerpt shown = text_excerpt(buffer_slice(&text));
    buffer_free(&text);
    if (expr->kind == EXPR_CONSTANT)
        return error_usage(evaluator->error, "'%s' %.*s", shown.text, (int)strcspn(cause, ";"), cause);
    return error_set(evaluator->error, "%s%s: '%s' %s", expr->kind == EXPR_COLUMN ? "column " : "",
                     text_excerpt(expr->source).text, shown.text, cause);
}

bool coerce_number(Evaluator *evaluator, const Expr *expr, Value *value) {
    if (kind_is_number(value->kind))
        return true;
    Value given = *value;
    int64_t unscaled;
    unsigned scale;
    if (kind_is_text(given.kind) && number_parse_plain(given.text.data, given.text.size, &unscaled, &scale)) {
        *value = value_counted(scale ? KIND_DECIMAL : KIND_LONG, unscaled, scale);
        return true;
    }
    if (kind_is_text(given.kind) && value_parse_number(given.text, value))
        return true;
    bool has_comma = kind_is_text(given.kind) && given.text.size && is_digit(given.text.data[given.text.size - 1]) &&
                     memchr(given.text.data, ',', given.text.size);
    return evaluator_reject(evaluator, expr, &given,
                            has_comma ? "is not a number; try_cast(... as decimal) makes such values null, and "
                                        "splitlines --decimal-comma reads 1,5"
                                      : "is not a number; try_cast(... as decimal) makes such values null");
}

bool coerce_integer(Evaluator *evaluator, const Expr *expr, Value *value) {
    if (!coerce_number(evaluator, expr, value))
        return false;
    return (kind_is_exact(value->kind) && !value->wide && !value->scale && number_fits_long(value->integer)) ||
           evaluator_reject(evaluator, expr, value, "is not a whole number of 64 bits");
}

bool coerce_moment(Evaluator *evaluator, const Expr *expr, Value *value) {
    Value given = *value;
    return kind_is_moment(given.kind) ||
           (kind_is_text(given.kind) &&
            value_parse(given.text, &(Field){.kind = KIND_TIMESTAMP}, evaluator->program->zone, value)) ||
           evaluator_reject(evaluator, expr, &given,
                            "is not a time such as 2026-03-01T12:00:00Z; try_cast(... as timestamp) makes such "
                            "values null, and strptime and to_timestamp read other spellings");
}

bool coerce_boolean(Evaluator *evaluator, const Expr *expr, Value *value) {
    Value given = *value;
    if (kind_is_number(given.kind))
        *value = value_boolean(value_to_double(&given) != 0);
    return value->kind == KIND_BOOLEAN ||
           (kind_is_text(given.kind) && value_parse(given.text, &(Field){.kind = KIND_BOOLEAN}, NULL, value)) ||
           evaluator_reject(evaluator, expr, &given,
                            "is neither true nor false; compare it with something, or use try_cast");
}

bool evaluator_take_text(Evaluator *evaluator, Value *value) {
    Buffer *text = &evaluator->text;
    *value = value_text(KIND_STRING, (Slice){arena_copy(evaluator->arena, text->data, text->size), text->size});
    text->size = 0;
    return evaluator_check(evaluator, value->text.data && !text->failed);
}

bool coerce_text(Evaluator *evaluator, Value *value) {
    if (kind_is_text(value->kind))
        return true;
    evaluator->text.size = 0;
    evaluator->context.zone = evaluator->program->output_zone;
    value_append_text(&evaluator->text, value, &evaluator->context);
    return evaluator_take_text(evaluator, value);
}
