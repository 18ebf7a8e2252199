/* Columns, logic and choice; the rest is handed on. */
#include "colscan/evaluate.h"

#include "base/cpu.h"
#include "colscan/compare.h"
#include "colscan/function.h"
#include "colscan/memo.h"

void evaluator_free(Evaluator *evaluator) {
    memo_free_all(evaluator);
    buffer_free(&evaluator->text);
    buffer_free(&evaluator->keys);
    matcher_free(evaluator->matcher);
}

void *evaluator_allocate(Evaluator *evaluator, size_t size) {
    void *memory = arena_allocate(evaluator->arena, size);
    evaluator_check(evaluator, memory);
    return memory;
}

bool evaluate_column(Evaluator *evaluator, uint32_t place, Vector *result) {
    Batch *batch = evaluator->batch;
    if (place >= FILE_COLUMN) {
        Value value = place == FILE_COLUMN ? value_text(KIND_STRING, slice_of(evaluator->path)) : (Value){0};
        return evaluator_check(evaluator, vector_constant(result, &value, evaluator->arena));
    }
    if (batch->columns[place].layout == LAYOUT_OMITTED && !batch->load(batch, place, evaluator->error))
        return false;
    *result = batch->columns[place];
    return true;
}

/* Writes the rows whose truth is, or is not, `wanted`. `to` may be the selection's own array. */
ALWAYS_INLINE Selection narrow_body(Selection rows, const uint8_t *truth, uint8_t wanted, bool equal, uint32_t *to) {
    uint32_t count = 0, i = 0;
    const uint64_t ones = UINT64_MAX / 255;
    /* Eight rows at a time, while few are kept. */
    for (; equal && selection_is_dense(rows) && i + 8 <= rows.count && count < 16 + i / 8; i += 8) {
        uint64_t other = load64(truth + i) ^ ones * wanted;
        for (uint64_t bits = ~(other | other >> 1) & ones; bits; bits &= bits - 1)
            to[count++] = i + (uint32_t)__builtin_ctzll(bits) / 8;
    }
#pragma GCC unroll 4
    for (; i < rows.count; i++) {
        uint32_t row = rows.rows[i];
        to[count] = row;
        count += (truth[row] == wanted) == equal;
    }
    return (Selection){to, count};
}
CPU_CLONES(Selection, narrow, (Selection rows, const uint8_t *truth, uint8_t wanted, bool equal, uint32_t *to),
           (rows, truth, wanted, equal, to))

/* Later operands see only the rows that are still undecided, which guards them from errors. */
static bool test_chain(Evaluator *evaluator, const Expr *expr, Selection rows, uint8_t *truth) {
    uint8_t decisive = expr->kind == EXPR_OR ? TRUTH_TRUE : TRUTH_FALSE;
    uint8_t neutral = expr->kind == EXPR_OR ? TRUTH_FALSE : TRUTH_TRUE;
    uint8_t *next = evaluator_allocate(evaluator, selection_extent(rows));
    uint32_t *open = EVALUATOR_ARRAY(evaluator, uint32_t, rows.count);
    if (!next || !open || !evaluate_truth(evaluator, expr->args[0], rows, truth))
        return false;
    for (uint32_t k = 1; k < expr->count && rows.count; k++) {
        rows = narrow(rows, truth, decisive, false, open);
        if (!evaluate_truth(evaluator, expr->args[k], rows, next))
            return false;
        for (uint32_t i = 0; i < rows.count; i++) {
            uint32_t row = rows.rows[i];
            truth[row] = next[row] == neutral ? truth[row] : next[row];
        }
    }
    return true;
}

static bool test_value(Evaluator *evaluator, const Expr *expr, Selection rows, uint8_t *truth) {
    Vector vector;
    if (!evaluate(evaluator, expr, rows, &vector))
        return false;
    for (uint32_t i = 0; i < rows.count; i++) {
        Value value = vector_get(&vector, rows.rows[i]);
        if (value.kind > KIND_BOOLEAN && !coerce_boolean(evaluator, expr, &value))
            return false;
        truth[rows.rows[i]] = value.kind == KIND_NULL ? TRUTH_NULL : (uint8_t)value.integer;
    }
    return true;
}

static bool test_directly(Evaluator *evaluator, const Expr *expr, Selection rows, uint8_t *truth) {
    Vector vector;
    switch (expr->kind) {
    case EXPR_AND:
    case EXPR_OR: return test_chain(evaluator, expr, rows, truth);
    case EXPR_COMPARE: return compare_test(evaluator, expr, rows, truth);
    case EXPR_IN: return in_test(evaluator, expr, rows, truth);
    case EXPR_LIKE: return like_test(evaluator, expr, rows, truth);
    case EXPR_NOT:
        if (!evaluate_truth(evaluator, expr->args[0], rows, truth))
            return false;
        for (uint32_t i = 0; i < rows.count; i++)
            truth[rows.rows[i]] ^= truth[rows.rows[i]] != TRUTH_NULL;
        return true;
    case EXPR_IS_NULL:
        if (!evaluate(evaluator, expr->args[0], rows, &vector))
            return false;
        for (uint32_t i = 0; i < rows.count; i++)
            truth[rows.rows[i]] = vector_is_null(&vector, rows.rows[i]);
        return true;
    default: return test_value(evaluator, expr, rows, truth);
    }
}

/* Leaves `column` as it is unless the expression reads exactly one. */
static bool load_only_column(Evaluator *evaluator, const Expr *expr, Vector *column) {
    uint32_t place;
    return evaluator->substitute || !evaluator_only_column(evaluator, expr, &place) ||
           evaluate_column(evaluator, place, column);
}

bool evaluate_truth(Evaluator *evaluator, const Expr *expr, Selection rows, uint8_t *truth) {
    Vector column = {0};
    if (!rows.count)
        return true;
    ArenaMark mark = arena_mark(evaluator->arena);
    bool tested = load_only_column(evaluator, expr, &column);
    if (tested)
        tested = column.layout == LAYOUT_CODES ? memo_test(evaluator, expr, &column, rows, truth)
                                               : test_directly(evaluator, expr, rows, truth);
    arena_rewind(evaluator->arena, mark);
    return tested;
}

bool evaluate_filter(Evaluator *evaluator, const Expr *expr) {
    Batch *batch = evaluator->batch;
    if (expr->kind == EXPR_AND && !evaluator_only_column(evaluator, expr, &(uint32_t){0})) {
        for (uint32_t i = 0; i < expr->count; i++)
            if (!evaluate_filter(evaluator, expr->args[i]))
                return false;
        return true;
    }
    uint8_t *truth = evaluator_allocate(evaluator, selection_extent(batch->selection));
    uint32_t *kept = EVALUATOR_ARRAY(evaluator, uint32_t, batch->selection.count);
    if (!truth || !kept || !evaluate_truth(evaluator, expr, batch->selection, truth))
        return false;
    batch->selection = narrow(batch->selection, truth, TRUTH_TRUE, true, kept);
    return true;
}

static bool evaluate_boolean(Evaluator *evaluator, const Expr *expr, Selection rows, Vector *result) {
    uint8_t *truth = evaluator_allocate(evaluator, selection_extent(rows)), any_null = 0;
    int64_t *integers = EVALUATOR_ARRAY(evaluator, int64_t, selection_extent(rows));
    if (!truth || !integers || !evaluate_truth(evaluator, expr, rows, truth))
        return false;
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.rows[i];
        integers[row] = truth[row] == TRUTH_TRUE;
        any_null |= truth[row] = truth[row] == TRUTH_NULL;
    }
    *result = (Vector){
        .layout = LAYOUT_INTEGER, .kind = KIND_BOOLEAN, .nulls = any_null ? truth : NULL, .integers = integers};
    return true;
}

/* Sets chosen[row] from `source`, and truth[row] to whether that is not null. */
static bool take_results(Evaluator *evaluator, const Expr *source, const Field *type, Selection rows, Value *chosen,
                         uint8_t *truth) {
    Vector vector;
    if (!evaluate(evaluator, source, rows, &vector) ||
        !evaluator_check(evaluator, vector_flatten(&vector, rows, evaluator->arena)))
        return false;
    bool is_ready = vector.layout == LAYOUT_INTEGER && vector.kind == type->kind && vector.scale == type->scale;
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.rows[i];
        if (is_ready && !vector_is_null(&vector, row)) {
            chosen[row] = value_counted(type->kind, vector.integers[row], type->scale);
            if (truth)
                truth[row] = TRUTH_TRUE;
            continue;
        }
        chosen[row] = vector_is_null(&vector, row) ? (Value){0} : vector_get(&vector, row);
        if (chosen[row].kind != type->kind || chosen[row].scale != type->scale)
            value_conform(&chosen[row], type);
        if (truth)
            truth[row] = chosen[row].kind != KIND_NULL;
    }
    return true;
}

static bool evaluate_choice(Evaluator *evaluator, const Expr *expr, Selection rows, Vector *result) {
    const Field *type = &evaluator->binding->types[expr->id];
    Value *chosen = EVALUATOR_ARRAY(evaluator, Value, selection_extent(rows));
    uint8_t *truth = evaluator_allocate(evaluator, selection_extent(rows));
    uint32_t *hits = EVALUATOR_ARRAY(evaluator, uint32_t, rows.count),
             *rest = EVALUATOR_ARRAY(evaluator, uint32_t, rows.count);
    bool sound = chosen && truth && hits && rest;
    Selection open = rows;
    for (uint32_t k = 0; sound && k < expr->count && open.count; k++) {
        if (expr->kind == EXPR_CASE && k + 1 < expr->count) {
            sound = evaluate_truth(evaluator, expr->args[k++], open, truth);
            sound = sound && take_results(evaluator, expr->args[k], type, narrow(open, truth, TRUTH_TRUE, true, hits),
                                          chosen, NULL);
        } else {
            sound = take_results(evaluator, expr->args[k], type, open, chosen, truth);
        }
        open = sound ? narrow(open, truth, TRUTH_TRUE, false, rest) : open;
    }
    for (uint32_t i = 0; sound && i < rows.count; i++)
        chosen[i] = chosen[rows.rows[i]];
    return sound && evaluator_check(evaluator, vector_from_values(result, chosen, rows, evaluator->arena));
}

static bool evaluate_interval(Evaluator *evaluator, const Expr *expr, Vector *result) {
    if (expr->interval.months)
        return error_usage(evaluator->error, "%.*s: months have no fixed length; add them to a time instead",
                           SLICE_ARGS(expr->source));
    Int128 count = (Int128)expr->interval.days * SECONDS_PER_DAY * 1000000 + expr->interval.microseconds;
    unsigned scale = 6;
    number_reduce(&count, &scale);
    Value seconds = value_counted(KIND_DECIMAL, count, scale);
    return evaluator_check(evaluator, vector_constant(result, &seconds, evaluator->arena));
}

static bool take_column(Evaluator *evaluator, uint32_t place, Vector *result) {
    if (!evaluator->substitute)
        return evaluate_column(evaluator, place, result);
    *result = *evaluator->substitute;
    return true;
}

static bool evaluate_directly(Evaluator *evaluator, const Expr *expr, Selection rows, Vector *result) {
    if (evaluator_field(evaluator, expr) != NO_COLUMN)
        return take_column(evaluator, evaluator_field(evaluator, expr), result);
    switch (expr->kind) {
    case EXPR_CONSTANT: return evaluator_check(evaluator, vector_constant(result, &expr->value, evaluator->arena));
    case EXPR_INTERVAL: return evaluate_interval(evaluator, expr, result);
    case EXPR_COLUMN: return take_column(evaluator, evaluator->binding->places[expr->slot], result);
    case EXPR_SLOT:
    case EXPR_UNNEST: *result = evaluator->slots[expr->slot]; return true;
    case EXPR_COALESCE:
        if (binding_reads_field(evaluator->binding, expr))
            return evaluate(evaluator, expr->args[1], rows, result);
        return evaluate_choice(evaluator, expr, rows, result);
    case EXPR_CASE: return evaluate_choice(evaluator, expr, rows, result);
    case EXPR_CALL: return function_evaluate(evaluator, expr, rows, result);
    default: return evaluate_boolean(evaluator, expr, rows, result);
    }
}

bool evaluate(Evaluator *evaluator, const Expr *expr, Selection rows, Vector *result) {
    Vector column = {0};
    if (!rows.count) {
        *result = vector_null(false);
        return true;
    }
    if (expr->is_costly && !load_only_column(evaluator, expr, &column))
        return false;
    return memo_suits(&column) ? memo_evaluate(evaluator, expr, &column, rows, result)
                               : evaluate_directly(evaluator, expr, rows, result);
}
