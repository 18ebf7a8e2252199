/* Comparisons and `in`. What text means depends on what it is compared with: see colscan(1). */
#include "colscan/compare.h"

#include "base/cpu.h"
#include "base/hash.h"
#include "base/scan.h"
#include "tuple/order.h"

#include <stdlib.h>

static bool holds(int outcomes, int order) { return outcomes >> (order + 1) & 1; }

static bool asks_order(int outcomes) { return outcomes != IF_EQUAL && outcomes != (IF_LESS | IF_GREATER); }

/* Reads text as the kind of the value that it meets. */
static bool adapt(Evaluator *evaluator, const Expr *expr, Value *text, Kind other) {
    Value given = *text;
    /* Only a literal may spell NaN or Infinity. */
    if (kind_is_real(other) && expr->kind == EXPR_CONSTANT &&
        value_parse(given.text, &(Field){.kind = other}, NULL, text))
        return true;
    *text = given;
    if (kind_is_number(other))
        return coerce_number(evaluator, expr, text);
    if (other == KIND_BOOLEAN)
        return coerce_boolean(evaluator, expr, text);
    Field type = {.kind = other == KIND_DATE ? KIND_LOCAL_TIMESTAMP : other};
    if (!kind_is_nested(other) && value_parse(given.text, &type, evaluator->program->zone, text))
        return true;
    *text = given;
    if (kind_is_moment(other))
        return coerce_moment(evaluator, expr, text);
    return evaluator_reject(evaluator, expr, text,
                            other == KIND_TIME ? "is not a time of day" : "cannot be compared with a nested value");
}

static bool is_time_literal(const Expr *expr) { return expr->kind == EXPR_CONSTANT && expr->prepared; }

static bool is_declared_text(const Evaluator *evaluator, const Expr *expr) {
    Kind kind = evaluator->binding->types[expr->id].kind;
    return kind == KIND_STRING || kind == KIND_BYTES;
}

static bool order_texts(Evaluator *evaluator, const Expr *const exprs[2], Value values[2]) {
    for (int side = 0; side < 2; side++)
        if (is_time_literal(exprs[side]) && !is_declared_text(evaluator, exprs[!side])) {
            values[side] = *(const Value *)exprs[side]->prepared;
            return coerce_moment(evaluator, exprs[!side], &values[!side]);
        }
    values[0].kind = values[1].kind =
        values[0].kind == KIND_UNTYPED || values[1].kind == KIND_UNTYPED ? KIND_UNTYPED : KIND_STRING;
    return true;
}

static bool order_typed(Evaluator *evaluator, const Expr *left, Value a, Value b, int *order) {
    if (a.kind != b.kind && kind_is_moment(a.kind) && kind_is_moment(b.kind)) {
        const Zone *zone = a.kind == KIND_TIMESTAMP || b.kind == KIND_TIMESTAMP ? evaluator->program->zone : NULL;
        a = value_to_instant(&a, zone);
        b = value_to_instant(&b, zone);
    }
    if (kind_is_number(a.kind) && kind_is_number(b.kind)) {
        /* As in DuckDB, a float meets an exact number as a float, so that 0.1 equals 0.1. */
        bool narrow = (a.kind == KIND_FLOAT || b.kind == KIND_FLOAT) && a.kind != KIND_DOUBLE && b.kind != KIND_DOUBLE;
        *order = narrow ? real_compare((float)value_to_double(&a), (float)value_to_double(&b))
                        : value_compare_numbers(&a, &b);
        return true;
    }
    if (a.kind != b.kind)
        return error_set(evaluator->error, "%.*s: a value of type %s cannot be compared with one of type %s; use cast",
                         SLICE_ARGS(left->source), kind_name(a.kind), kind_name(b.kind));
    *order = order_compare(&a, &b, &evaluator->keys);
    return buffer_check(&evaluator->keys, evaluator->error);
}

bool compare_values(Evaluator *evaluator, const Expr *left, Value a, const Expr *right, Value b, bool orders,
                    int *order) {
    Value values[] = {a, b};
    bool adapted = true;
    if (kind_is_text(a.kind) && kind_is_text(b.kind)) {
        if (!orders) {
            *order = !slice_equal(a.text, b.text);
            return true;
        }
        adapted = order_texts(evaluator, (const Expr *[]){left, right}, values);
    } else if (kind_is_text(a.kind)) {
        adapted = adapt(evaluator, left, &values[0], b.kind);
    } else if (kind_is_text(b.kind)) {
        adapted = adapt(evaluator, right, &values[1], a.kind);
    }
    return adapted && order_typed(evaluator, left, values[0], values[1], order);
}

/* The outcomes of the same comparison with its sides swapped. */
static int mirror(int outcomes) {
    return (outcomes & IF_EQUAL) | (outcomes & IF_LESS ? IF_GREATER : 0) | (outcomes & IF_GREATER ? IF_LESS : 0);
}

bool compare_prepare(Program *program, Expr *expr, Error *error) {
    if (expr->args[0]->kind == EXPR_CONSTANT) {
        Expr *constant = expr->args[0];
        expr->args[0] = expr->args[1];
        expr->args[1] = constant;
        expr->variant = mirror(expr->variant);
    }
    Expr *right = expr->args[1];
    Value time;
    if (right->kind != EXPR_CONSTANT || right->value.kind != KIND_STRING ||
        !value_parse(right->value.text, &(Field){.kind = KIND_TIMESTAMP}, program->zone, &time))
        return true;
    right->prepared = arena_copy(program->arena, &time, sizeof time);
    return right->prepared || error_memory(error);
}

ALWAYS_INLINE bool test_integers_body(const int64_t *restrict values, int64_t bound, int outcomes, Selection rows,
                                      uint8_t *restrict truth) {
    const uint8_t less = holds(outcomes, -1), equal = holds(outcomes, 0), greater = holds(outcomes, 1);
    for (uint32_t row = 0; selection_is_dense(rows) && row < rows.count; row++)
        truth[row] = (uint8_t)(((values[row] < bound) & less) | ((values[row] == bound) & equal) |
                               ((values[row] > bound) & greater));
    for (uint32_t i = 0; !selection_is_dense(rows) && i < rows.count; i++)
        truth[rows.rows[i]] = holds(outcomes, COMPARE(values[rows.rows[i]], bound));
    return true;
}
CPU_CLONES(bool, test_integers, (const int64_t *values, int64_t bound, int outcomes, Selection rows, uint8_t *truth),
           (values, bound, outcomes, rows, truth))

bool compare_constant_as(Evaluator *evaluator, const Expr *constant, Kind kind, unsigned scale, Value *value) {
    *value = constant->value;
    if (kind_is_text(value->kind) && !kind_is_text(kind) && !adapt(evaluator, constant, value, kind))
        return false;
    if (kind == KIND_TIMESTAMP && kind_is_moment(value->kind))
        *value = value_to_instant(value, evaluator->program->zone);
    if (kind == KIND_DATE && value->kind == KIND_LOCAL_TIMESTAMP && !value->scale &&
        value->integer % SECONDS_PER_DAY == 0)
        *value = value_counted(KIND_DATE, value->integer / SECONDS_PER_DAY, 0);
    if (kind_is_counted(value->kind) && !value->wide) {
        unsigned reduced = value->scale;
        number_reduce(&value->integer, &reduced);
        value->scale = (uint8_t)reduced;
    }
    if (kind == KIND_FLOAT && kind_is_exact(value->kind))
        *value = value_double((float)value_to_double(value));
    value_conform(value, &(Field){.kind = kind, .scale = (uint8_t)scale});
    return kind_is_text(kind) ? kind_is_text(value->kind)
                              : value->kind == kind && value->scale == scale && !value->wide;
}

/* The rest of the rows are left for the general loop, in `rest`. */
ALWAYS_INLINE Selection test_number_texts_body(Vector texts, Value bound, int outcomes, Selection rows, uint8_t *truth,
                                               uint32_t *rest) {
    uint32_t left = 0;
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.rows[i];
        Slice text = vector_text(&texts, row);
        int64_t number;
        unsigned scale;
        if (UNLIKELY(!number_parse_plain(text.data, text.size, &number, &scale)))
            rest[left++] = row;
        else if (scale == bound.scale)
            truth[row] = holds(outcomes, COMPARE(number, (int64_t)bound.integer));
        else
            truth[row] = holds(
                outcomes, COMPARE((Int128)number * number_powers[bound.scale], bound.integer * number_powers[scale]));
    }
    return (Selection){rest, left};
}
CPU_CLONES(Selection, test_number_texts,
           (Vector texts, Value bound, int outcomes, Selection rows, uint8_t *truth, uint32_t *rest),
           (texts, bound, outcomes, rows, truth, rest))

/* Narrows `rows`, none of which is null, to those that no tight loop could decide. */
static bool test_against_constant(Evaluator *evaluator, const Expr *expr, const Vector *left, Selection *rows,
                                  uint8_t *truth) {
    Value bound = expr->args[1]->value;
    int outcomes = expr->variant;
    if (left->layout == LAYOUT_TEXT && kind_is_exact(bound.kind) && !bound.wide && number_fits_long(bound.integer) &&
        bound.scale <= 18) {
        uint32_t *rest = EVALUATOR_ARRAY(evaluator, uint32_t, rows->count);
        if (rest)
            *rows = test_number_texts(*left, bound, outcomes, *rows, truth, rest);
        return rest;
    }
    if (left->layout > LAYOUT_TEXT || !rows->count ||
        !compare_constant_as(evaluator, expr->args[1], left->kind, left->scale, &bound))
        return true;
    if (left->layout == LAYOUT_INTEGER && number_fits_long(bound.integer)) {
        test_integers(left->integers, (int64_t)bound.integer, outcomes, *rows, truth);
    } else if (left->layout == LAYOUT_REAL) {
        for (uint32_t i = 0; i < rows->count; i++)
            truth[rows->rows[i]] = holds(outcomes, real_compare(left->reals[rows->rows[i]], bound.real));
    } else if (left->layout == LAYOUT_TEXT && !asks_order(outcomes)) {
        for (uint32_t i = 0; i < rows->count; i++)
            truth[rows->rows[i]] = (left->spans[rows->rows[i]].size == bound.text.size &&
                                    equal_padded(vector_text(left, rows->rows[i]).data, bound.text.data,
                                                 bound.text.size)) == (outcomes == IF_EQUAL);
    } else {
        return true;
    }
    rows->count = 0;
    return true;
}

/* Gives null rows their truth, and takes them out. */
static bool settle_nulls(Evaluator *evaluator, const Vector *vector, Selection *rows, uint8_t *truth) {
    for (uint32_t i = 0; vector->nulls && i < rows->count; i++)
        truth[rows->rows[i]] = TRUTH_NULL;
    return evaluator_check(evaluator, vector_drop_nulls(vector, rows, evaluator->arena));
}

bool evaluate_operand(Evaluator *evaluator, const Expr *expr, Selection *rows, uint8_t *truth, Vector *operand) {
    return evaluate(evaluator, expr, *rows, operand) && settle_nulls(evaluator, operand, rows, truth) &&
           evaluator_check(evaluator, vector_flatten(operand, *rows, evaluator->arena));
}

static bool test_each(Evaluator *evaluator, const Expr *left, const Vector *a, int outcomes, const Expr *right,
                      Selection rows, uint8_t *truth) {
    Vector b;
    if (!evaluate_operand(evaluator, right, &rows, truth, &b))
        return false;
    if (a->layout == LAYOUT_TEXT && b.layout == LAYOUT_TEXT && a->kind == KIND_STRING && b.kind == KIND_STRING &&
        !is_time_literal(left) && !is_time_literal(right)) {
        for (const uint32_t *row = rows.rows; row < rows.rows + rows.count; row++)
            truth[*row] = holds(outcomes, slice_compare_padded(vector_text(a, *row), vector_text(&b, *row)));
        return true;
    }
    bool plain = a->layout == LAYOUT_INTEGER && b.layout == LAYOUT_INTEGER && a->scale == b.scale &&
                 (a->kind == b.kind || (kind_is_exact(a->kind) && kind_is_exact(b.kind)));
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.rows[i];
        int order = plain ? COMPARE(a->integers[row], b.integers[row]) : 0;
        if (!plain && !compare_values(evaluator, left, vector_get(a, row), right, vector_get(&b, row),
                                      asks_order(outcomes), &order))
            return false;
        truth[row] = holds(outcomes, order);
    }
    return true;
}

bool compare_test(Evaluator *evaluator, const Expr *expr, Selection rows, uint8_t *truth) {
    Vector left;
    return evaluate_operand(evaluator, expr->args[0], &rows, truth, &left) &&
           (expr->args[1]->kind != EXPR_CONSTANT || test_against_constant(evaluator, expr, &left, &rows, truth)) &&
           test_each(evaluator, expr->args[0], &left, expr->variant, expr->args[1], rows, truth);
}

/* A list of literals that are all strings or all exact numbers, sorted. */
typedef struct {
    Value *values;
    size_t count;
    bool has_null, is_text;
    uint64_t sieve[64]; /* rules out most whole numbers without a search */
} Members;

static size_t sieve_place(Int128 integer) { return hash_word((uint64_t)integer) >> 52; }

static int compare_members(const void *a, const void *b) {
    const Value *x = a, *y = b;
    if (kind_is_text(x->kind))
        return x->text.size == y->text.size ? slice_compare(x->text, y->text) : COMPARE(x->text.size, y->text.size);
    return kind_is_exact(x->kind) && !x->wide && !y->wide && x->scale == y->scale ? COMPARE(x->integer, y->integer)
                                                                                  : value_compare_numbers(x, y);
}

bool in_prepare(Program *program, Expr *expr, Error *error) {
    Members members = {.values = ARENA_ARRAY(program->arena, Value, expr->count)};
    if (!members.values)
        return error_memory(error);
    for (uint32_t i = 1; i < expr->count; i++) {
        const Value *value = &expr->args[i]->value;
        bool is_text = value->kind == KIND_STRING;
        if (expr->args[i]->kind != EXPR_CONSTANT)
            return true;
        if (value->kind == KIND_NULL) {
            members.has_null = true;
            continue;
        }
        if ((!is_text && !kind_is_exact(value->kind)) || (members.count && is_text != members.is_text))
            return true;
        members.is_text = is_text;
        members.values[members.count++] = *value;
        size_t place = sieve_place(value_canonical(*value).integer);
        members.sieve[place / 64] |= UINT64_C(1) << place % 64;
    }
    qsort(members.values, members.count, sizeof *members.values, compare_members);
    expr->prepared = members.count ? arena_copy(program->arena, &members, sizeof members) : NULL;
    return true;
}

static inline bool may_be_member(const Members *members, const Value *value) {
    return (value->kind != KIND_INT && value->kind != KIND_LONG) ||
           scan_test(members->sieve, sieve_place(value->integer));
}

static bool search_members(Evaluator *evaluator, const Expr *expr, const Vector *left, Selection *rows,
                           uint8_t *truth) {
    const Members *members = expr->prepared;
    uint32_t *rest = EVALUATOR_ARRAY(evaluator, uint32_t, rows->count), count = 0;
    for (uint32_t i = 0; rest && i < rows->count; i++) {
        Value value = vector_get(left, rows->rows[i]);
        if (!members->is_text && kind_is_text(value.kind) && !coerce_number(evaluator, expr->args[0], &value))
            return false;
        if (members->is_text ? !kind_is_text(value.kind) : !kind_is_number(value.kind) || value.kind == KIND_FLOAT)
            rest[count++] = rows->rows[i];
        else if (may_be_member(members, &value) &&
                 bsearch(&value, members->values, members->count, sizeof value, compare_members))
            truth[rows->rows[i]] = TRUTH_TRUE;
        else
            truth[rows->rows[i]] = members->has_null ? TRUTH_NULL : TRUTH_FALSE;
    }
    *rows = (Selection){rest, count};
    return rest;
}

bool in_test(Evaluator *evaluator, const Expr *expr, Selection rows, uint8_t *truth) {
    Vector left;
    uint8_t *one = evaluator_allocate(evaluator, selection_extent(rows));
    if (!one || !evaluate_operand(evaluator, expr->args[0], &rows, truth, &left) ||
        (expr->prepared && !search_members(evaluator, expr, &left, &rows, truth)))
        return false;
    for (uint32_t i = 0; i < rows.count; i++)
        truth[rows.rows[i]] = TRUTH_FALSE;
    for (uint32_t k = 1; rows.count && k < expr->count; k++) {
        ArenaMark mark = arena_mark(evaluator->arena);
        if (!test_each(evaluator, expr->args[0], &left, IF_EQUAL, expr->args[k], rows, one))
            return false;
        arena_rewind(evaluator->arena, mark);
        for (uint32_t i = 0; i < rows.count; i++)
            if (truth[rows.rows[i]] != TRUTH_TRUE && one[rows.rows[i]] != TRUTH_FALSE)
                truth[rows.rows[i]] = one[rows.rows[i]];
    }
    return true;
}
