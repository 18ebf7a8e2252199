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

bool aggregate_count_many(Folding *folding, Targets *targets, Vector *values) {
    (void)values;
    uint64_t *counts = (uint64_t *)(void *)targets->states;
    const size_t stride = folding->expr->aggregate->state_size / sizeof *counts;
    const uint32_t *groups = targets->groups, *rows = targets->rows.rows;
    uint32_t count = targets->rows.count, i = 0;
    targets->rows.count = 0;
    if (targets->group_count == 1) {
        counts[0] += count;
        return true;
    }
    /* Neighbouring rows count apart, so that one does not wait for the other's store. */
    if (targets->group_count <= FEW_GROUPS) {
        uint32_t lanes[FEW_GROUPS][LANES] = {0};
        for (; i + LANES <= count; i += LANES)
            for (uint32_t k = 0; k < LANES; k++)
                lanes[groups[rows[i + k]]][k]++;
        for (uint32_t group = 0; group < targets->group_count; group++)
            for (uint32_t k = 0; k < LANES; k++)
                counts[group * stride] += lanes[group][k];
    }
    for (; i < count; i++)
        counts[groups[rows[i]] * stride]++;
    return true;
}
