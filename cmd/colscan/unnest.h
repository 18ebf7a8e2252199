/* Makes a row of each item of a list. */
#ifndef COLSCAN_UNNEST_H
#define COLSCAN_UNNEST_H

#include "colscan/function.h"

/* Walks one batch. The batches that it makes load their columns from that one. */
typedef struct {
    Evaluator *evaluator;
    Batch *parent;
    const Expr *expr;
    Vector lists;
    uint32_t next; /* in the parent's selection */
    ListItems items;
    bool inside;
    uint32_t *parents;
    Arena arena; /* of the batch that it made */
} Unnester;

/* On the evaluator's batch. */
bool unnest_start(Unnester *unnester, Evaluator *evaluator, const Expr *lists);
Step unnest_next(Unnester *unnester, Batch *batch, Vector *items);
void unnest_free(Unnester *unnester);

#endif
