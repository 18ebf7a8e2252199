/* The predicates: comparisons, `in` and `like`. Each test sets truth[row] for the selected rows. */
#ifndef COLSCAN_COMPARE_H
#define COLSCAN_COMPARE_H

#include "colscan/evaluate.h"

/* Also puts a constant on the right. */
bool compare_prepare(Program *program, Expr *expr, Error *error);
bool compare_test(Evaluator *evaluator, const Expr *expr, Selection rows, uint8_t *truth);
bool in_prepare(Program *program, Expr *expr, Error *error);
bool in_test(Evaluator *evaluator, const Expr *expr, Selection rows, uint8_t *truth);
bool like_prepare(Program *program, Expr *expr, Error *error);
bool like_test(Evaluator *evaluator, const Expr *expr, Selection rows, uint8_t *truth);

/* For two values that are not null. Unless `orders`, only whether `order` is 0 has meaning. */
bool compare_values(Evaluator *evaluator, const Expr *left, Value a, const Expr *right, Value b, bool orders,
                    int *order);
/* The constant as a value of exactly this kind and scale. False if none compares as it does. */
bool compare_constant_as(Evaluator *evaluator, const Expr *constant, Kind kind, unsigned scale, Value *value);

/* What a text must start with to match a `like` whose pattern is a literal. May be empty. */
Slice like_prefix(const Expr *expr);

/* Evaluates without codes, and takes out the rows where it is null, whose truth is null too. */
bool evaluate_operand(Evaluator *evaluator, const Expr *expr, Selection *rows, uint8_t *truth, Vector *operand);

#endif
