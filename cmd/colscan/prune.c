#include "colscan/prune.h"

#include "colscan/compare.h"

#include <math.h>
#include <stdlib.h>

/* Sets of the truths that are possible. Null is neither. */
enum { MAY_BE_FALSE = 1 << TRUTH_FALSE, MAY_BE_TRUE = 1 << TRUTH_TRUE, UNKNOWN = MAY_BE_FALSE | MAY_BE_TRUE };
enum { ANY_OUTCOME = IF_LESS | IF_EQUAL | IF_GREATER };

typedef struct {
    Evaluator *evaluator;
    FactFinder *find;
    const void *context;
} Pruner;

static bool skips;

__attribute__((constructor)) static void read_environment(void) { skips = !getenv("TUPLEKIT_NO_SKIPPING"); }

static int test_values(Evaluator *evaluator, const Expr *expr, const Vector *values, uint32_t count) {
    uint8_t *truth = arena_allocate(evaluator->arena, count);
    int possible = 0;
    evaluator->substitute = values;
    bool tested = truth && evaluate_truth(evaluator, expr, selection_all(count), truth);
    evaluator->substitute = NULL;
    for (uint32_t i = 0; tested && i < count; i++)
        possible |= 1 << truth[i];
    return tested ? possible & UNKNOWN : UNKNOWN;
}

static int test_value(Evaluator *evaluator, const Expr *expr, const Value *value) {
    Vector vector;
    return vector_from_values(&vector, value, selection_all(1), evaluator->arena)
               ? test_values(evaluator, expr, &vector, 1)
               : UNKNOWN;
}

/* The outcomes, IF_LESS and so on, that comparing the column's values with the constant can have. */
static int possible_outcomes(Evaluator *evaluator, const Expr *column, const ColumnFacts *facts, const Expr *constant) {
    const Bounds *bounds = &facts->bounds;
    const Field *type = facts->file ? &facts->file->leaves[facts->leaf].type : NULL;
    int low = -1, high = 1;
    /* Text is bounded in byte order, so it says nothing about the numbers or times that it spells. */
    Kind declared = evaluator->binding->types[column->id].kind;
    bool in_order = !kind_is_text(bounds->min.kind) ||
                    (constant->value.kind == KIND_STRING && (declared == KIND_STRING || declared == KIND_BYTES));
    if (bounds->min.kind && in_order &&
        !(compare_values(evaluator, column, bounds->min, constant, constant->value, true, &low) &&
          compare_values(evaluator, column, bounds->max, constant, constant->value, true, &high)))
        return ANY_OUTCOME;
    Value exact;
    bool may_equal = low <= 0 && high >= 0;
    /* Going from a wall clock to an instant is not quite in order, so that is left to the rows. */
    if (bounds->min.kind == KIND_LOCAL_TIMESTAMP && constant->value.kind == KIND_TIMESTAMP)
        return ANY_OUTCOME;
    if (may_equal && type && !kind_is_real(constant->value.kind) == !kind_is_real(type->kind) &&
        compare_constant_as(evaluator, constant, type->kind, type->scale, &exact))
        may_equal = parquet_may_contain(facts->file, facts->group, facts->leaf, &exact);
    int outcomes = (low < 0 ? IF_LESS : 0) | (may_equal ? IF_EQUAL : 0) | (high > 0 ? IF_GREATER : 0), for_nan = 1;
    if (bounds->may_be_nan &&
        !compare_values(evaluator, column, value_double(NAN), constant, constant->value, true, &for_nan))
        return ANY_OUTCOME;
    return outcomes | (bounds->may_be_nan ? 1 << (for_nan + 1) : 0);
}

static int judge_membership(Evaluator *evaluator, const Expr *expr, const ColumnFacts *facts) {
    int wanted = expr->kind == EXPR_IN ? IF_EQUAL : expr->variant, possible = expr->kind == EXPR_IN ? MAY_BE_FALSE : 0;
    for (uint32_t i = 1; i < expr->count && possible != UNKNOWN; i++) {
        if (expr->args[i]->kind != EXPR_CONSTANT)
            return UNKNOWN;
        int outcomes =
            expr->args[i]->value.kind ? possible_outcomes(evaluator, expr->args[0], facts, expr->args[i]) : 0;
        possible |= (outcomes & wanted ? MAY_BE_TRUE : 0) | (outcomes & ~wanted ? MAY_BE_FALSE : 0);
    }
    return possible;
}

static int judge_values(Evaluator *evaluator, const Expr *expr, const ColumnFacts *facts) {
    const Bounds *bounds = &facts->bounds;
    if (!expr->count || expr->args[0]->only_column != expr->args[0])
        return UNKNOWN;
    if (expr->kind == EXPR_IS_NULL)
        return MAY_BE_FALSE;
    if (expr->kind == EXPR_COMPARE || expr->kind == EXPR_IN)
        return judge_membership(evaluator, expr, facts);
    if (expr->kind != EXPR_LIKE || !kind_is_text(bounds->min.kind))
        return UNKNOWN;
    Slice prefix = like_prefix(expr), min = bounds->min.text;
    min.size = MIN(min.size, prefix.size);
    return slice_compare(min, prefix) > 0 || slice_compare(bounds->max.text, prefix) < 0 ? MAY_BE_FALSE : UNKNOWN;
}

static int judge(const Pruner *pruner, const Expr *expr) {
    Evaluator *evaluator = pruner->evaluator;
    if (expr->kind == EXPR_NOT) {
        int inner = judge(pruner, expr->args[0]);
        return (inner & MAY_BE_TRUE ? MAY_BE_FALSE : 0) | (inner & MAY_BE_FALSE ? MAY_BE_TRUE : 0);
    }
    if (expr->kind == EXPR_AND || expr->kind == EXPR_OR) {
        /* One operand can give the deciding truth; the other takes them all. */
        int deciding = expr->kind == EXPR_OR ? MAY_BE_TRUE : MAY_BE_FALSE, any = 0, all = UNKNOWN;
        for (uint32_t i = 0; i < expr->count; i++) {
            int possible = judge(pruner, expr->args[i]);
            any |= possible;
            all &= possible;
        }
        return (any & deciding) | (all & ~deciding);
    }
    ColumnFacts facts = {.is_constant = expr->kind == EXPR_CONSTANT};
    uint32_t place;
    if (evaluator_only_column(evaluator, expr, &place))
        pruner->find(pruner->context, place, &facts);
    if (facts.is_constant)
        return test_value(evaluator, expr, &facts.constant);
    if (!facts.has_bounds)
        return UNKNOWN;
    return (facts.bounds.may_be_null ? test_value(evaluator, expr, &(Value){0}) : 0) |
           (facts.bounds.may_have_values ? judge_values(evaluator, expr, &facts) : 0);
}

bool prune_may_be_true(Evaluator *evaluator, const Expr *expr, FactFinder *find, const void *context) {
    ArenaMark mark = arena_mark(evaluator->arena);
    bool possible = !skips || judge(&(Pruner){evaluator, find, context}, expr) & MAY_BE_TRUE;
    arena_rewind(evaluator->arena, mark);
    return possible;
}

bool prune_may_match_entry(Evaluator *evaluator, const Expr *expr, const Dictionary *dictionary, bool may_be_null) {
    enum { STEP = 1024 };
    bool possible = !skips || (may_be_null && test_value(evaluator, expr, &(Value){0}) & MAY_BE_TRUE);
    /* Integers, doubles and spans are all eight bytes, so one pointer moves along any of them. */
    Vector entries = dictionary->values;
    for (uint32_t done = 0; !possible && done < dictionary->count; done += STEP) {
        entries.integers = dictionary->values.integers + done;
        possible = test_values(evaluator, expr, &entries, MIN(dictionary->count - done, (uint32_t)STEP)) & MAY_BE_TRUE;
    }
    return possible;
}
