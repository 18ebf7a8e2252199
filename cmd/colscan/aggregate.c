/* The registry of aggregates. */
#include "colscan/aggregate.h"

static const Aggregate *const families[] = {sum_aggregates, choice_aggregates, quantile_aggregates, sketch_aggregates};

const Aggregate *aggregate_find(Slice name, unsigned arguments) {
    const Aggregate *found = NULL;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const Aggregate *aggregate = families[i]; aggregate->name; aggregate++)
            if (slice_is_word(name, aggregate->name) && (!found || aggregate->arguments == arguments))
                found = aggregate;
    return found;
}

void aggregate_suggest(Suggestion *suggestion) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const Aggregate *aggregate = families[i]; aggregate->name; aggregate++)
            suggestion_consider(suggestion, slice_of(aggregate->name));
}

static bool is_fraction(const Expr *expr) {
    if (expr->kind != EXPR_CONSTANT || !kind_is_number(expr->value.kind) || expr->value.wide)
        return false;
    double number = value_to_double(&expr->value);
    return number >= 0 && number <= 1;
}

bool aggregate_check(const Expr *expr, Error *error) {
    return !expr->aggregate->takes_fraction || is_fraction(expr->args[1]) ||
           error_usage(error, "%.*s: the second argument must be a number from 0 to 1", SLICE_ARGS(expr->source));
}

Field aggregate_long_type(const Field *argument) {
    (void)argument;
    return (Field){.kind = KIND_LONG};
}

Field aggregate_double_type(const Field *argument) {
    (void)argument;
    return (Field){.kind = KIND_DOUBLE};
}

Field aggregate_same_type(const Field *argument) { return *argument; }

void aggregate_save_count(const Folding *folding, const void *state, Buffer *out) {
    (void)folding;
    buffer_append_varint(out, *(const uint64_t *)state);
}

bool aggregate_merge_count(Folding *folding, void *state, Cursor *saved) {
    (void)folding;
    *(uint64_t *)state += (uint64_t)cursor_varint(saved);
    return true;
}
