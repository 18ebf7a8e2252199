/* Expressions made ready to run, and their binding to a schema. */
#ifndef COLSCAN_PROGRAM_H
#define COLSCAN_PROGRAM_H

#include "colscan/expr.h"
#include "tuple/schema.h"

/* A column's name, as the expressions use it. */
typedef struct {
    Slice name;
    int variant;
    uint32_t instead; /* a dotted name that makes this one unnecessary, or NO_COLUMN */
} Reference;

typedef struct {
    Arena *arena;
    const Zone *zone, *output_zone;
    int64_t now;       /* microseconds */
    Buffer references; /* Reference */
    Buffer nodes;      /* Expr *, by id; children come first */
    Buffer regexes;    /* Regex * */
} Program;

/* In a binding's places: the column `_file`. */
#define FILE_COLUMN (NO_COLUMN - 1)

typedef struct {
    const Schema *input;
    const Field *slots; /* the types of EXPR_SLOT */
    uint32_t *places;   /* by reference */
    Field *types;       /* by node */
} Binding;

/* `now()` is the same in every program of a run. */
Program program_start(const Zone *zone, const Zone *output_zone, Arena *arena);
/* Folds constants, compiles patterns and numbers the nodes. `expr` may be NULL. */
bool program_prepare(Program *program, Expr *expr, Error *error);
void program_free(Program *program);

/* Finds the columns and infers the types, from `arena`. A column that is missing is null. */
bool program_bind(const Program *program, const Schema *input, const Field *slots, Binding *binding, Arena *arena);
/* The next reference from `*index` on that the binding lacks, or NULL. */
const Reference *program_next_missing(const Program *program, const Binding *binding, size_t *index);

/* `a.b` is coalesce of the column "a.b" and a's field b. Whether this is one, and no column has the dotted name. */
static inline bool binding_reads_field(const Binding *binding, const Expr *expr) {
    return expr->kind == EXPR_COALESCE && expr->count == 2 && expr->args[0]->kind == EXPR_COLUMN &&
           binding->places[expr->args[0]->slot] == NO_COLUMN;
}

/* The type that holds the values of all its arguments, conditions aside; at worst KIND_ANY. */
Field binding_common_type(const Binding *binding, const Expr *expr, Arena *arena);

#endif
