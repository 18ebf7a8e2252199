/*
 * Runs expressions over a batch. Every operation works value by value on any vector; the usual layouts also
 * have tight loops.
 */
#ifndef COLSCAN_EVALUATE_H
#define COLSCAN_EVALUATE_H

#include "base/regex.h"
#include "colscan/program.h"
#include "tuple/value_text.h"
#include "tuple/vector.h"

enum { TRUTH_FALSE, TRUTH_TRUE, TRUTH_NULL };

/* Fields of structs that an input can give as columns of their own. Those follow the schema's in its batches. */
typedef struct {
    const uint32_t *places; /* by node, or NO_COLUMN */
    uint32_t count;
} FieldColumns;

/* One thread's. Zero-initialise it, and set the first members for each batch. */
typedef struct {
    const Program *program;
    const Binding *binding;
    Batch *batch;
    FieldColumns fields;
    const Vector *slots;
    const char *path;
    Arena *arena; /* results last as long as it does */
    Error *error;

    const Vector *substitute; /* stands for every column while a dictionary's entries are worked on */
    Buffer memos;             /* by node: what each entry of a dictionary came to */
    Buffer text, keys;        /* scratch */
    TextContext context;
    Matcher *matcher;
} Evaluator;

void evaluator_free(Evaluator *evaluator);

bool evaluate(Evaluator *evaluator, const Expr *expr, Selection rows, Vector *result);
/* Sets truth[row] for the selected rows. */
bool evaluate_truth(Evaluator *evaluator, const Expr *expr, Selection rows, uint8_t *truth);
/* Narrows the batch's selection to the rows where `expr` is true. */
bool evaluate_filter(Evaluator *evaluator, const Expr *expr);
/* The batch's column, which is loaded if need be. */
bool evaluate_column(Evaluator *evaluator, uint32_t place, Vector *result);

static inline uint32_t evaluator_field(const Evaluator *evaluator, const Expr *expr) {
    return evaluator->fields.count ? evaluator->fields.places[expr->id] : NO_COLUMN;
}

/* Whether the expression reads exactly one column, which may be missing. Sets its place if so. */
static inline bool evaluator_only_column(const Evaluator *evaluator, const Expr *expr, uint32_t *place) {
    const Expr *only = expr->only_column;
    *place = !only                       ? NO_COLUMN
             : only->kind == EXPR_COLUMN ? evaluator->binding->places[only->slot]
                                         : evaluator_field(evaluator, only);
    return only && (only->kind == EXPR_COLUMN || *place != NO_COLUMN);
}

/* Fails the evaluation if memory ran out. */
void *evaluator_allocate(Evaluator *evaluator, size_t size);
#define EVALUATOR_ARRAY(evaluator, type, count) ((type *)evaluator_allocate(evaluator, sizeof(type) * (count)))

static inline bool evaluator_check(Evaluator *evaluator, bool allocated) {
    return allocated || error_memory(evaluator->error);
}

/* Fails with "EXPR: 'VALUE' cause". */
bool evaluator_reject(Evaluator *evaluator, const Expr *expr, const Value *value, const char *cause);

/* These change a value that is not null, which came from `expr`, into what an operation needs. */
bool coerce_number(Evaluator *evaluator, const Expr *expr, Value *value);
bool coerce_integer(Evaluator *evaluator, const Expr *expr, Value *value);
bool coerce_moment(Evaluator *evaluator, const Expr *expr, Value *value);
bool coerce_boolean(Evaluator *evaluator, const Expr *expr, Value *value);
bool coerce_text(Evaluator *evaluator, Value *value);
/* Moves the scratch `text` into the arena, as a string. */
bool evaluator_take_text(Evaluator *evaluator, Value *value);

#endif
