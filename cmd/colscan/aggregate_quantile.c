/* How values are spread: quantiles, exact and approximate, and the approximate count of distinct values. */
#include "colscan/aggregate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { DISCRETE, CONTINUOUS, APPROXIMATE, KEPT_BITS = 7 };

typedef struct {
    uint64_t count, seen, place;
    Value low, high; /* the items on either side of the wanted place */
} Quantile;

static bool add_quantile(Folding *folding, void *state, Value *args) {
    int variant = folding->expr->aggregate->variant;
    bool is_time = args->kind >= KIND_DATE && args->kind <= KIND_LOCAL_TIMESTAMP;
    if (!(is_time && variant != APPROXIMATE) && !coerce_number(folding->evaluator, folding->expr->args[0], args))
        return false;
    ((Quantile *)state)->count++;
    if (variant != APPROXIMATE && !args->wide)
        return true;
    /* Rounding to eight bits leaves 128 possible values between one power of two and the next. */
    *args = value_double(value_to_double(args));
    if (variant == APPROXIMATE && isnormal(args->real) && fabs(args->real) < 1e308)
        store64(&args->real, (load64(&args->real) + (UINT64_C(1) << (51 - KEPT_BITS))) >> (52 - KEPT_BITS)
                                                                                              << (52 - KEPT_BITS));
    return true;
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

/* HyperLogLog. Until there are many hashes it keeps them all, and is exact. */
enum { INDEX_BITS = 14, REGISTERS = 1 << INDEX_BITS, MOST_HASHES = 256, MOST_RANK = 64 - INDEX_BITS + 1 };

typedef struct {
    uint8_t *registers;
    uint64_t *hashes; /* sorted */
    uint32_t count, capacity;
} Sketch;

/* Partial results store it, so it is the same in every process and every release. */
static uint64_t stable_hash(Slice bytes) {
    uint64_t hash = bytes.size;
    for (size_t at = 0; at <= bytes.size; at += 8) {
        hash += load_short(bytes.data + at, bytes.size - at) + UINT64_C(0x9e3779b97f4a7c15);
        hash = (hash ^ hash >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
        hash = (hash ^ hash >> 27) * UINT64_C(0x94d049bb133111eb);
        hash ^= hash >> 31;
    }
    return hash;
}

static void raise_register(uint8_t *registers, uint64_t hash) {
    uint8_t rank = (uint8_t)(__builtin_clzll(hash << INDEX_BITS | UINT64_C(1) << (INDEX_BITS - 1)) + 1);
    uint8_t *chosen = &registers[hash >> (64 - INDEX_BITS)];
    *chosen = MAX(*chosen, rank);
}

static bool use_registers(Sketch *sketch, Arena *heap) {
    if (!sketch->registers) {
        sketch->registers = arena_zeroed(heap, REGISTERS);
        for (uint32_t i = 0; sketch->registers && i < sketch->count; i++)
            raise_register(sketch->registers, sketch->hashes[i]);
    }
    return sketch->registers;
}

static bool add_hash(Sketch *sketch, uint64_t hash, Arena *heap) {
    uint32_t at = 0;
    for (uint32_t end = sketch->registers ? 0 : sketch->count; at < end;) {
        uint32_t middle = (at + end) / 2;
        if (sketch->hashes[middle] == hash)
            return true;
        *(sketch->hashes[middle] < hash ? &at : &end) = middle + (sketch->hashes[middle] < hash);
    }
    if (sketch->registers || sketch->count == MOST_HASHES) {
        if (use_registers(sketch, heap))
            raise_register(sketch->registers, hash);
        return sketch->registers;
    }
    if (sketch->count == sketch->capacity) {
        sketch->capacity = MAX(4 * sketch->capacity, 4U);
        uint64_t *larger = ARENA_ARRAY(heap, uint64_t, sketch->capacity);
        if (!larger)
            return false;
        sketch->hashes = sketch->count ? memcpy(larger, sketch->hashes, sketch->count * sizeof hash) : larger;
    }
    memmove(sketch->hashes + at + 1, sketch->hashes + at, (sketch->count++ - at) * sizeof hash);
    sketch->hashes[at] = hash;
    return true;
}

/* A value is hashed as its text, without trailing zeros, so that its type does not matter. */
static bool add_to_sketch(Folding *folding, void *state, Value *args) {
    Buffer *text = &folding->evaluator->text;
    text->size = 0;
    if (!kind_is_text(args->kind)) {
        Value plain = value_canonical(*args);
        folding->evaluator->context.zone = NULL;
        value_append_text(text, &plain, &folding->evaluator->context);
    }
    return evaluator_check(
        folding->evaluator,
        !text->failed &&
            add_hash(state, stable_hash(kind_is_text(args->kind) ? args->text : buffer_slice(text)), folding->heap));
}

static void save_sketch(const Folding *folding, const void *state, Buffer *out) {
    (void)folding;
    const Sketch *sketch = state;
    buffer_append_varint(out, sketch->registers ? REGISTERS : sketch->count);
    if (sketch->registers)
        buffer_append(out, sketch->registers, REGISTERS);
    else
        buffer_append(out, sketch->hashes, sketch->count * sizeof *sketch->hashes);
}

static bool merge_sketch(Folding *folding, void *state, Cursor *saved) {
    Sketch *sketch = state;
    Uint128 count = cursor_varint(saved);
    bool merged = count != REGISTERS || use_registers(sketch, folding->heap);
    Slice registers = cursor_take(saved, count == REGISTERS && merged ? REGISTERS : 0);
    for (size_t i = 0; i < registers.size; i++)
        sketch->registers[i] = MAX(sketch->registers[i], MIN(registers.data[i], (uint8_t)MOST_RANK));
    for (; merged && count && count != REGISTERS && !saved->failed; count--)
        merged = add_hash(sketch, cursor_number(saved, 8), folding->heap);
    return evaluator_check(folding->evaluator, merged);
}

/* Ertl's estimator, which needs no table of corrections. Its term for full registers is nil with 64-bit hashes. */
static bool finish_sketch(Folding *folding, void *state, Value *result) {
    (void)folding;
    const Sketch *sketch = state;
    *result = value_long(sketch->count);
    if (!sketch->registers)
        return true;
    uint32_t ranks[MOST_RANK + 1] = {0};
    for (size_t i = 0; i < REGISTERS; i++)
        ranks[sketch->registers[i]]++;
    double sum = 0, empty = (double)ranks[0] / REGISTERS, series = empty, weight = 1;
    for (int rank = MOST_RANK; rank > 0; rank--)
        sum = (sum + ranks[rank]) / 2;
    for (int i = 0; i < 64; i++) {
        empty *= empty;
        series += empty * weight;
        weight *= 2;
    }
    *result = value_long(llround(fmin((double)REGISTERS * REGISTERS / (2 * M_LN2) / (sum + REGISTERS * series), 1e18)));
    return true;
}

#define QUANTILE \
    add_quantile, aggregate_save_count, aggregate_merge_count, finish_quantile, .items = ITEMS_COUNTED, \
                                                                                .take_item = take_quantile_item

const Aggregate spread_aggregates[] = {
    {"median", 1, sizeof(Quantile), continuous_type, QUANTILE, .variant = CONTINUOUS},
    {"quantile", 2, sizeof(Quantile), discrete_type, QUANTILE, .variant = DISCRETE, .takes_fraction = true},
    {"quantile_cont", 2, sizeof(Quantile), continuous_type, QUANTILE, .variant = CONTINUOUS, .takes_fraction = true},
    {"approx_quantile", 2, sizeof(Quantile), aggregate_double_type, QUANTILE, .variant = APPROXIMATE,
     .takes_fraction = true},
    {"approx_count_distinct", 1, sizeof(Sketch), aggregate_long_type, add_to_sketch, save_sketch, merge_sketch,
     .finish = finish_sketch},
    {0},
};
