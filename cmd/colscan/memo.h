/*
 * Runs an expression of one dictionary-coded column once for each entry, when a row first uses it, so an unused entry
 * raises no error. The results are remembered for as long as the batches have that dictionary.
 */
#ifndef COLSCAN_MEMO_H
#define COLSCAN_MEMO_H

#include "colscan/evaluate.h"

/* The entries of a larger dictionary repeat too seldom to pay for their results' memory. */
static inline bool memo_suits(const Vector *column) {
    return column->layout == LAYOUT_CODES && column->dictionary->count <= 100000;
}

/* As evaluate_truth and evaluate, given the expression's only column. */
bool memo_test(Evaluator *evaluator, const Expr *expr, const Vector *column, Selection rows, uint8_t *truth);
bool memo_evaluate(Evaluator *evaluator, const Expr *expr, const Vector *column, Selection rows, Vector *result);

void memo_free_all(Evaluator *evaluator);

#endif
