/* Expressions as trees. */
#ifndef COLSCAN_EXPR_H
#define COLSCAN_EXPR_H

#include "base/time_format.h"
#include "tuple/value.h"

enum { EXPR_MAX_DEPTH = 256 };

typedef enum {
    EXPR_CONSTANT,
    EXPR_INTERVAL, /* as a value, its seconds */
    EXPR_COLUMN,
    EXPR_SLOT, /* a column by number, of a batch that colscan made */
    EXPR_STAR,
    EXPR_AND,
    EXPR_OR,
    EXPR_NOT,
    EXPR_COMPARE,
    EXPR_IS_NULL,
    EXPR_IN,
    EXPR_LIKE,
    EXPR_CASE, /* condition, result... and the result otherwise */
    EXPR_COALESCE,
    EXPR_CALL,
    EXPR_AGGREGATE,
    EXPR_UNNEST,
} ExprKind;

/* A comparison's `variant`: the outcomes for which it holds. */
enum { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4 };
/* A column's `variant`. */
enum { COLUMN_REQUIRED, COLUMN_OPTIONAL, COLUMN_TIME };

typedef struct Function Function;
typedef struct Aggregate Aggregate;
typedef struct Expr Expr;

struct Expr {
    ExprKind kind;
    int variant;       /* of a comparison or a column */
    bool ignores_case; /* `ilike` */
    bool is_distinct;  /* of an aggregate */
    Slice source;      /* as it was typed */
    Expr **args;
    uint32_t count, depth;
    Value value; /* a constant; a column's name */
    Interval interval;
    Field type; /* of a cast */
    const Function *function;
    const Aggregate *aggregate;
    uint32_t slot; /* or the number of a column's name among the references */

    /* Set by program_prepare. */
    uint32_t id;
    const Expr *only_column; /* if it reads exactly one, or one dotted name */
    bool reads_several;
    bool is_costly; /* its value takes a call for each row */
    void *prepared; /* a compiled pattern or set */
};

typedef struct {
    Expr *expr;
    Slice name; /* given with `as` */
    bool descending;
} Item;

typedef struct {
    Item *items;
    uint32_t count;
} Items;

/* The trees come from `arena` and borrow the text. Errors are usage errors that point at the place. */
bool expr_parse(const char *text, Expr **expr, Arena *arena, Error *error);
bool expr_parse_items(const char *text, bool for_sorting, Items *items, Arena *arena, Error *error);

/* NULL if memory ran out. */
Expr *expr_new(ExprKind kind, Expr *const *args, uint32_t count, Arena *arena);
Expr *expr_copy(const Expr *expr, Arena *arena);
/* Appends one spelling for all the ways to type the same expression. */
void expr_print(Buffer *out, const Expr *expr);
bool expr_equal(const Expr *a, const Expr *b);
const Expr *expr_find(const Expr *expr, ExprKind kind);

#endif
