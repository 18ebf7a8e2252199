/* Counts, sums, means and deviations. All are exact until the last step, so no order of rows changes them. */
#include "colscan/aggregate.h"
#include "colscan/exact_sum.h"

#include <math.h>

enum { LOOK_AHEAD = 32 };

static bool add_count(Folding *folding, void *state, Value *args) {
    (void)folding, (void)args;
    ++*(uint64_t *)state;
    return true;
}

static bool add_count_if(Folding *folding, void *state, Value *args) {
    return coerce_boolean(folding->evaluator, folding->expr->args[0], args) &&
           (!args->integer || add_count(folding, state, args));
}

static bool finish_count(Folding *folding, void *state, Value *result) {
    (void)folding;
    *result = value_long(*(int64_t *)state);
    return true;
}

typedef struct {
    Int128 exact;
    ExactSum real;
    bool has_real;
} WideSum;

/* Small, since with many groups each row costs a cache miss. */
typedef struct {
    union {
        int64_t narrow;
        WideSum *wide;
    };
    uint64_t tally; /* the count, above a byte for the scale and IS_WIDE */
} Sum;

enum { IS_WIDE = 128, ONE_MORE = 256 };

static Int128 exact_part(const Sum *sum) { return sum->tally & IS_WIDE ? sum->wide->exact : sum->narrow; }

static unsigned scale_of(const Sum *sum) { return sum->tally % IS_WIDE; }

static ExactSum *real_part(const Sum *sum) {
    return sum->tally & IS_WIDE && sum->wide->has_real ? &sum->wide->real : NULL;
}

static bool widen(const Folding *folding, Sum *sum, bool for_real) {
    WideSum *wide = sum->tally & IS_WIDE ? sum->wide : ARENA_ZEROED(folding->heap, WideSum, 1);
    if (!wide)
        return error_memory(folding->evaluator->error);
    wide->exact = exact_part(sum);
    wide->has_real |= for_real;
    sum->wide = wide;
    sum->tally |= IS_WIDE;
    return true;
}

ALWAYS_INLINE bool add_real(const Folding *folding, Sum *sum, double value) {
    return (LIKELY(real_part(sum)) || widen(folding, sum, true)) &&
           evaluator_check(folding->evaluator, exact_sum_add(&sum->wide->real, value, folding->heap));
}

static bool overflow(const Folding *folding) {
    return error_set(folding->evaluator->error, "%.*s: overflow: the sum is out of range%s",
                     SLICE_ARGS(folding->expr->source),
                     folding->expr->aggregate->allows_distinct ? "; past 38 digits, cast to double" : "");
}

static bool add_exact(const Folding *folding, Sum *sum, Int128 unscaled, unsigned scale) {
    unsigned own = scale_of(sum);
    Int128 before = exact_part(sum), total;
    if (scale > own && !number_scale_up(&before, scale - own))
        return overflow(folding);
    if (scale < own && !number_scale_up(&unscaled, own - scale))
        return overflow(folding);
    if (__builtin_add_overflow(before, unscaled, &total))
        return overflow(folding);
    sum->tally += MAX(scale, own) - own;
    if (!(sum->tally & IS_WIDE) && number_fits_long(total))
        sum->narrow = (int64_t)total;
    else if (widen(folding, sum, false))
        sum->wide->exact = total;
    else
        return false;
    return true;
}

static bool add_sum(Folding *folding, void *state, Value *args) {
    Sum *sum = state;
    if (args->kind != KIND_BOOLEAN && !coerce_number(folding->evaluator, folding->expr->args[0], args))
        return false;
    sum->tally += ONE_MORE;
    if (kind_is_real(args->kind))
        return add_real(folding, sum, args->real);
    return args->wide ? overflow(folding) : add_exact(folding, sum, args->integer, args->scale);
}

/* With few groups and small values, a batch is summed in 64 bits first, with the count in the low bits. */
static bool sum_few(Folding *folding, Targets *targets, const Vector *values) {
    enum { COUNT_BITS = 17, VALUE_BITS = 64 - 2 * COUNT_BITS };
    uint64_t lanes[FEW_GROUPS][LANES] = {0}, all = 0;
    const uint32_t *groups = targets->groups, *rows = targets->rows.rows;
    const uint64_t *integers = (const uint64_t *)values->integers;
    uint32_t count = targets->rows.count / LANES * LANES;
    for (uint32_t i = 0; i < count; i += LANES)
        for (uint32_t k = 0; k < LANES; k++) {
            uint32_t row = rows[i + k];
            all |= integers[row];
            lanes[groups[row]][k] += integers[row] << COUNT_BITS | 1;
        }
    if (all >> VALUE_BITS)
        return true;
    targets->rows = (Selection){rows + count, targets->rows.count - count};
    for (uint32_t group = 0; group < targets->group_count; group++) {
        Sum *sum = (Sum *)(void *)targets->states + group;
        uint64_t total = 0;
        for (uint32_t k = 0; k < LANES; k++)
            total += lanes[group][k];
        sum->tally += total % (1 << COUNT_BITS) * ONE_MORE;
        if (total && !add_exact(folding, sum, total >> COUNT_BITS, values->scale))
            return false;
    }
    return true;
}

ALWAYS_INLINE void prefetch_wide(const Sum *sum) {
    if (sum->tally & IS_WIDE)
        prefetch_state((const uint8_t *)sum->wide, sizeof *sum->wide);
}

ALWAYS_INLINE bool sum_rows(Folding *folding, Targets *targets, const Vector *values, Layout layout, uint32_t *rest) {
    Sum *sums = (Sum *)(void *)targets->states;
    const Selection rows = targets->rows;
    const uint32_t *groups = targets->groups, prefetched = targets->group_count > MANY_GROUPS ? rows.count : 0;
    targets->rows = (Selection){rest, 0};
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.rows[i], scale = values->scale;
        Sum *sum = &sums[groups[row]];
        int64_t unscaled = values->integers[row];
        int64_t total;
        if (i + LOOK_AHEAD < prefetched)
            __builtin_prefetch(&sums[groups[rows.rows[i + LOOK_AHEAD]]], 1);
        if (layout == LAYOUT_REAL && i + LOOK_AHEAD / 2 < prefetched)
            prefetch_wide(&sums[groups[rows.rows[i + LOOK_AHEAD / 2]]]);
        if (layout == LAYOUT_TEXT &&
            UNLIKELY(!number_parse_plain(vector_text(values, row).data, values->spans[row].size, &unscaled, &scale))) {
            rest[targets->rows.count++] = row;
            continue;
        }
        sum->tally += ONE_MORE;
        if (layout == LAYOUT_REAL) {
            if (UNLIKELY(!add_real(folding, sum, values->reals[row])))
                return false;
        } else if (LIKELY(scale == (uint8_t)sum->tally && !__builtin_add_overflow(sum->narrow, unscaled, &total))) {
            sum->narrow = total;
        } else if (!add_exact(folding, sum, unscaled, scale)) {
            return false;
        }
    }
    return true;
}

static bool sum_many(Folding *folding, Targets *targets, Vector *values) {
    if (!aggregate_flatten(folding, targets, values))
        return false;
    if (values->layout == LAYOUT_REAL)
        return sum_rows(folding, targets, values, LAYOUT_REAL, NULL);
    if (values->layout == LAYOUT_INTEGER && values->kind <= KIND_DECIMAL)
        return (targets->group_count > FEW_GROUPS || sum_few(folding, targets, values)) &&
               sum_rows(folding, targets, values, LAYOUT_INTEGER, NULL);
    uint32_t *rest = EVALUATOR_ARRAY(folding->evaluator, uint32_t, targets->rows.count);
    return rest && (values->layout != LAYOUT_TEXT || sum_rows(folding, targets, values, LAYOUT_TEXT, rest));
}

static void save_sum(const Folding *folding, const void *state, Buffer *out) {
    (void)folding;
    const Sum *sum = state;
    buffer_append_varint(out, sum->tally / ONE_MORE);
    buffer_append(out, (uint8_t[]){(uint8_t)scale_of(sum), real_part(sum) != NULL}, 2);
    buffer_append_varint(out, zigzag_encode(exact_part(sum)));
    if (real_part(sum))
        exact_sum_save(real_part(sum), out);
}

static bool merge_sum(Folding *folding, void *state, Cursor *saved) {
    Sum *sum = state;
    sum->tally += (uint64_t)cursor_varint(saved) * ONE_MORE;
    unsigned scale = cursor_byte(saved), has_real = cursor_byte(saved);
    if (scale > NUMBER_MAX_DIGITS)
        cursor_fail(saved);
    Int128 exact = zigzag_decode(cursor_varint(saved));
    if (saved->failed)
        return true;
    if (!add_exact(folding, sum, exact, scale))
        return false;
    return !has_real || (widen(folding, sum, true) &&
                         evaluator_check(folding->evaluator, exact_sum_merge(real_part(sum), saved, folding->heap)));
}

static bool finish_sum(Folding *folding, void *state, Value *result) {
    Sum *sum = state;
    uint64_t count = sum->tally / ONE_MORE;
    unsigned scale = scale_of(sum);
    Int128 exact = exact_part(sum);
    bool is_mean = folding->expr->aggregate->variant, overflowed = false;
    if (!count)
        return true;
    if (real_part(sum)) {
        if (!evaluator_check(folding->evaluator,
                             exact_sum_add(real_part(sum), number_to_double(exact, scale), folding->heap)))
            return false;
        *result = value_double(exact_sum_value(real_part(sum), &overflowed) / (is_mean ? (double)count : 1));
    } else if (is_mean) {
        /* One division, of two numbers that are usually exact. */
        *result = value_double((double)exact / ((double)count * (double)number_power(scale)));
    } else {
        *result = value_counted(scale ? KIND_DECIMAL : KIND_BIGINTEGER, exact, scale);
        overflowed = !value_in_range(result->kind, exact, scale);
    }
    return !overflowed || overflow(folding);
}

static Field sum_type(const Field *argument) {
    if (argument->kind == KIND_DECIMAL)
        return (Field){.kind = KIND_DECIMAL, .scale = argument->scale};
    if (kind_is_real(argument->kind))
        return (Field){.kind = KIND_DOUBLE};
    return (Field){.kind = argument->kind <= KIND_BIGINTEGER ? KIND_BIGINTEGER : KIND_ANY};
}

typedef struct {
    uint64_t count;
    ExactSum values, squares;
} Moments;

ALWAYS_INLINE bool add_moment(Moments *moments, double value, Arena *heap) {
    /* The square of a number with at most 26 significant bits is exact, unless it is tiny. */
    bool is_short = !(load64(&value) << 37) && fabs(value) > 0x1p-400;
    moments->count++;
    return exact_sum_add(&moments->values, value, heap) &&
           (is_short ? exact_sum_add(&moments->squares, value * value, heap)
                     : exact_sum_add_product(&moments->squares, value, value, heap));
}

static bool add_moments(Folding *folding, void *state, Value *args) {
    return coerce_number(folding->evaluator, folding->expr->args[0], args) &&
           evaluator_check(folding->evaluator, add_moment(state, value_to_double(args), folding->heap));
}

static bool moments_many(Folding *folding, Targets *targets, Vector *values) {
    if (!aggregate_flatten(folding, targets, values))
        return false;
    if (values->layout != LAYOUT_REAL && (values->layout != LAYOUT_INTEGER || !kind_is_exact(values->kind)))
        return true;
    bool added = true;
    for (uint32_t i = 0; added && i < targets->rows.count; i++) {
        uint32_t row = targets->rows.rows[i];
        double value = values->layout == LAYOUT_REAL ? values->reals[row]
                       : values->scale               ? number_to_double(values->integers[row], values->scale)
                                                     : (double)values->integers[row];
        added = add_moment(targets_state(targets, i, sizeof(Moments)), value, folding->heap);
    }
    targets->rows.count = 0;
    return evaluator_check(folding->evaluator, added);
}

static void save_moments(const Folding *folding, const void *state, Buffer *out) {
    const Moments *moments = state;
    aggregate_save_count(folding, state, out);
    exact_sum_save(&moments->values, out);
    exact_sum_save(&moments->squares, out);
}

static bool merge_moments(Folding *folding, void *state, Cursor *saved) {
    Moments *moments = state;
    aggregate_merge_count(folding, state, saved);
    return evaluator_check(folding->evaluator, exact_sum_merge(&moments->values, saved, folding->heap) &&
                                                   exact_sum_merge(&moments->squares, saved, folding->heap));
}

enum { SAMPLE = 1, ROOT = 2, PARTS = 4 };

/* Empties the sum into a few doubles that add up to it. The parts start as 0, and most stay so. */
static bool split_sum(ExactSum *sum, double *parts, bool *overflowed, Arena *heap) {
    for (int i = 0; i < PARTS && (parts[i] = exact_sum_value(sum, overflowed)) != 0; i++)
        if (!exact_sum_add(sum, -parts[i], heap))
            return false;
    return true;
}

/* n * sum(x^2) - sum(x)^2 cancels badly in floating point, so it too is summed exactly. */
static bool finish_deviation(Folding *folding, void *state, Value *result) {
    Moments *moments = state;
    int variant = folding->expr->aggregate->variant;
    unsigned lost_freedom = variant & SAMPLE ? 1 : 0;
    if (moments->count <= lost_freedom)
        return true;
    double values[PARTS] = {0}, squares[PARTS] = {0}, count = (double)moments->count;
    bool overflowed = moments->squares.specials && !moments->values.specials;
    ExactSum spread = {0};
    bool added = split_sum(&moments->values, values, &overflowed, folding->heap) &&
                 split_sum(&moments->squares, squares, &overflowed, folding->heap);
    for (int i = 0; added && i < PARTS; i++) {
        added = squares[i] == 0 || exact_sum_add_product(&spread, count, squares[i], folding->heap);
        for (int k = 0; added && values[i] != 0 && k < PARTS && values[k] != 0; k++)
            added = exact_sum_add_product(&spread, -values[i], values[k], folding->heap);
    }
    double variance = exact_sum_value(&spread, &overflowed) / (count * (count - lost_freedom));
    variance = variance < 0 ? 0 : variance;
    *result = value_double(variant & ROOT ? sqrt(variance) : variance);
    return evaluator_check(folding->evaluator, added) && (!overflowed || overflow(folding));
}

#define COUNTER(add) \
    sizeof(uint64_t), aggregate_long_type, add, aggregate_save_count, aggregate_merge_count, .finish = finish_count
#define SUM_STEPS add_sum, save_sum, merge_sum, finish_sum, .allows_distinct = true, .add_many = sum_many
#define DEVIATION(name, flags) \
    { \
        name, 1, sizeof(Moments), aggregate_double_type, add_moments, save_moments, merge_moments, finish_deviation, \
            .variant = (flags), .add_many = moments_many \
    }

const Aggregate sum_aggregates[] = {
    {"count", 1, COUNTER(add_count), .ignores_values = true, .allows_distinct = true, .add_many = aggregate_count_many},
    {"count", 0, COUNTER(add_count), .add_many = aggregate_count_many},
    {"count_if", 1, COUNTER(add_count_if)},
    {"sum", 1, sizeof(Sum), sum_type, SUM_STEPS},
    {"avg", 1, sizeof(Sum), aggregate_double_type, SUM_STEPS, .variant = true},
    DEVIATION("stddev", SAMPLE | ROOT),
    DEVIATION("stddev_pop", ROOT),
    DEVIATION("variance", SAMPLE),
    {0},
};
