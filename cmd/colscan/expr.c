#include "colscan/expr.h"

#include "colscan/aggregate.h"
#include "colscan/function.h"
#include "tuple/value_text.h"

#include <inttypes.h>

Expr *expr_new(ExprKind kind, Expr *const *args, uint32_t count, Arena *arena) {
    Expr *expr = ARENA_ARRAY(arena, Expr, 1);
    if (!expr)
        return NULL;
    *expr = (Expr){.kind = kind,
                   .args = arena_copy(arena, (const void *)args, count * sizeof(Expr *)),
                   .count = count,
                   .depth = 1};
    for (uint32_t i = 0; i < count; i++) {
        if (!args[i])
            return NULL;
        expr->depth = MAX(expr->depth, args[i]->depth + 1);
    }
    return expr->args ? expr : NULL;
}

Expr *expr_copy(const Expr *expr, Arena *arena) {
    Expr *copy = arena_copy(arena, expr, sizeof *expr);
    if (!copy)
        return NULL;
    copy->args = ARENA_ARRAY(arena, Expr *, expr->count);
    for (uint32_t i = 0; copy->args && i < expr->count; i++) {
        copy->args[i] = expr_copy(expr->args[i], arena);
        if (!copy->args[i])
            return NULL;
    }
    return copy->args ? copy : NULL;
}

static const char *operation_name(const Expr *expr) {
    static const char *const comparisons[] = {"", "<", "=", "<=", ">", "!=", ">="};
    static const char *const names[] = {
        [EXPR_STAR] = "*",    [EXPR_AND] = "and",           [EXPR_OR] = "or",
        [EXPR_NOT] = "not",   [EXPR_IS_NULL] = "isnull",    [EXPR_IN] = "in",
        [EXPR_CASE] = "case", [EXPR_COALESCE] = "coalesce", [EXPR_UNNEST] = "unnest",
    };
    switch (expr->kind) {
    case EXPR_COMPARE: return comparisons[expr->variant];
    case EXPR_LIKE: return expr->ignores_case ? "ilike" : "like";
    case EXPR_CALL: return expr->function->name;
    case EXPR_AGGREGATE: return expr->aggregate->name;
    default: return names[expr->kind];
    }
}

void expr_print(Buffer *out, const Expr *expr) {
    if (expr->kind == EXPR_CONSTANT) {
        value_append_json(out, &expr->value, &(TextContext){0});
    } else if (expr->kind == EXPR_INTERVAL) {
        buffer_printf(out, "%" PRId64 "mo%" PRId64 "d%" PRId64 "us", expr->interval.months, expr->interval.days,
                      expr->interval.microseconds);
    } else if (expr->kind == EXPR_COLUMN) {
        buffer_append_slice(out, expr->value.text);
    } else if (expr->kind == EXPR_SLOT) {
        buffer_printf(out, "#%u", expr->slot);
    } else {
        buffer_printf(out, "%s(%s", operation_name(expr), expr->is_distinct ? "distinct " : "");
        for (uint32_t i = 0; i < expr->count; i++) {
            buffer_append_string(out, i ? "," : "");
            expr_print(out, expr->args[i]);
        }
        if (expr->type.kind) {
            buffer_append_string(out, " as ");
            type_append_name(out, &expr->type);
        }
        buffer_append_byte(out, ')');
    }
}

static bool same_constant(const Value *a, const Value *b) {
    if (a->kind != b->kind || a->scale != b->scale || a->wide != b->wide)
        return false;
    if (value_has_text(a))
        return slice_equal(a->text, b->text);
    return kind_is_real(a->kind) ? real_compare(a->real, b->real) == 0 : a->integer == b->integer;
}

/* Leaves out the arguments. */
static bool same_node(const Expr *a, const Expr *b) {
    return a->kind == b->kind && a->variant == b->variant && a->ignores_case == b->ignores_case &&
           a->is_distinct == b->is_distinct && a->function == b->function && a->aggregate == b->aggregate &&
           (a->kind != EXPR_SLOT || a->slot == b->slot) && same_constant(&a->value, &b->value) &&
           type_equal(&a->type, &b->type) && memcmp(&a->interval, &b->interval, sizeof a->interval) == 0;
}

bool expr_equal(const Expr *a, const Expr *b) {
    if (a->count != b->count || !same_node(a, b))
        return false;
    for (uint32_t i = 0; i < a->count; i++)
        if (!expr_equal(a->args[i], b->args[i]))
            return false;
    return true;
}

const Expr *expr_find(const Expr *expr, ExprKind kind) {
    const Expr *found = expr->kind == kind ? expr : NULL;
    for (uint32_t i = 0; !found && i < expr->count; i++)
        found = expr_find(expr->args[i], kind);
    return found;
}
