/* Quantiles, exact and approximate. */
#include "colscan/aggregate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { DISCRETE, CONTINUOUS, APPROXIMATE };

typedef struct {
    uint64_t count, seen, place;
    Value low, high; /* the items on either side of the wanted place */
} Quantile;

/* Leaves 128 possible values between one power of two and the next. */
static void round_coarsely(double *real) {
    enum { FRACTION_BITS = 52, KEPT_BITS = 7 };
    const uint64_t step = UINT64_C(1) << (FRACTION_BITS - KEPT_BITS);
    if (isnormal(*real) && fabs(*real) < 1e308)
        store64(real, (load64(real) + step / 2) / step * step);
}

static bool add_quantile(Folding *folding, void *state, Value *args) {
    int variant = folding->expr->aggregate->variant;
    bool is_time = args->kind >= KIND_DATE && args->kind <= KIND_LOCAL_TIMESTAMP;
    if (!(is_time && variant != APPROXIMATE) && !coerce_number(folding->evaluator, folding->expr->args[0], args))
        return false;
    ((Quantile *)state)->count++;
    if (variant != APPROXIMATE && !args->wide)
        return true;
    *args = value_double(value_to_double(args));
    if (variant == APPROXIMATE)
        round_coarsely(&args->real);
    return true;
}

static bool quantile_many(Folding *folding, Targets *targets, Vector *values) {
    if (!aggregate_flatten(folding, targets, values))
        return false;
    return folding->expr->aggregate->variant == APPROXIMATE || values->layout == LAYOUT_TAGGED ||
           !kind_is_number(values->kind) || aggregate_count_many(folding, targets, values);
}

/* The index of the wanted value, from 0, and how far it is from there towards the next. */
static uint64_t wanted_place(const Expr *expr, uint64_t count, double *between) {
    Value fraction = expr->count > 1 ? expr->args[1]->value : value_counted(KIND_DECIMAL, 5, 1);
    if (kind_is_real(fraction.kind))
        fraction = value_counted(KIND_DECIMAL, (Int128)round(fraction.real * 1e15), 15);
    value_rescale(&fraction, MIN(fraction.scale, 18));
    Int128 one = number_powers[fraction.scale];
    *between = 0;
    if (expr->aggregate->variant != CONTINUOUS)
        return (uint64_t)MAX((fraction.integer * count + one - 1) / one, 1) - 1;
    *between = (double)(fraction.integer * (count - 1) % one) / (double)one;
    return (uint64_t)(fraction.integer * (count - 1) / one);
}

static uint64_t find_quantile_place(const Expr *expr, uint64_t count) {
    return wanted_place(expr, count, &(double){0});
}

static bool take_quantile_item(Folding *folding, void *state, const Value *item, uint64_t count) {
    Quantile *quantile = state;
    double between;
    if (!quantile->seen)
        quantile->place = wanted_place(folding->expr, quantile->count, &between);
    if (value_has_text(item))
        return error_set(folding->evaluator->error, "a partial result is damaged");
    if (quantile->seen <= quantile->place)
        quantile->low = *item;
    if (quantile->seen <= quantile->place + 1)
        quantile->high = *item;
    quantile->seen += count;
    return true;
}

static Value interpolate_times(Value low, Value high, double between) {
    if (low.kind == KIND_DATE) {
        low = value_counted(KIND_LOCAL_TIMESTAMP, low.integer * SECONDS_PER_DAY, 0);
        high = value_counted(KIND_LOCAL_TIMESTAMP, high.integer * SECONDS_PER_DAY, 0);
    }
    unsigned scale = MAX(MAX(low.scale, high.scale), 6U);
    value_rescale(&low, scale);
    value_rescale(&high, scale);
    low.integer += (Int128)round((double)(high.integer - low.integer) * between);
    return low;
}

static bool finish_quantile(Folding *folding, void *state, Value *result) {
    Quantile *quantile = state;
    int variant = folding->expr->aggregate->variant;
    double between;
    *result = quantile->low;
    if (!result->kind || variant == DISCRETE)
        return true;
    wanted_place(folding->expr, quantile->count, &between);
    if (!kind_is_number(result->kind)) {
        *result = interpolate_times(quantile->low, quantile->high, between);
        return true;
    }
    double low = value_to_double(&quantile->low), high = value_to_double(&quantile->high);
    *result = value_double(between == 0 || low == high ? low : low * (1 - between) + high * between);
    if (variant == APPROXIMATE) {
        /* More digits would claim a precision that is not there. */
        char text[32];
        snprintf(text, sizeof text, "%.3g", low);
        result->real = strtod(text, NULL);
    }
    return true;
}

static Field discrete_type(const Field *argument) {
    return kind_is_text(argument->kind) ? (Field){.kind = KIND_ANY} : *argument;
}

static Field continuous_type(const Field *argument) {
    if (argument->kind < KIND_DATE || argument->kind > KIND_LOCAL_TIMESTAMP)
        return (Field){.kind = KIND_DOUBLE};
    return (Field){.kind = argument->kind == KIND_DATE ? KIND_LOCAL_TIMESTAMP : argument->kind, .scale = SCALE_VARIES};
}

#define QUANTILE_ITEMS .items = ITEMS_COUNTED, .take_item = take_quantile_item, .find_place = find_quantile_place
#define QUANTILE \
    add_quantile, aggregate_save_count, aggregate_merge_count, finish_quantile, .add_many = quantile_many, \
                                                                                QUANTILE_ITEMS

const Aggregate quantile_aggregates[] = {
    {"median", 1, sizeof(Quantile), continuous_type, QUANTILE, .variant = CONTINUOUS},
    {"quantile", 2, sizeof(Quantile), discrete_type, QUANTILE, .variant = DISCRETE, .takes_fraction = true},
    {"quantile_cont", 2, sizeof(Quantile), continuous_type, QUANTILE, .variant = CONTINUOUS, .takes_fraction = true},
    {"approx_quantile", 2, sizeof(Quantile), aggregate_double_type, QUANTILE, .variant = APPROXIMATE,
     .takes_fraction = true},
    {0},
};
