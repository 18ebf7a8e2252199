/* Which leaves of a Parquet file a query reaches. */
#ifndef COLSCAN_LEAF_CHOICE_H
#define COLSCAN_LEAF_CHOICE_H

#include "colscan/evaluate.h"
#include "colscan/operands.h"
#include "colscan/query.h"

typedef struct {
    const bool *wanted; /* by leaf */
    FieldColumns fields;
} LeafChoice;

/* Also sets the input's `fields`. All is from the file's arena. False if memory ran out. */
bool leaves_choose(ParquetInput *input, const Query *query, const Binding *binding, LeafChoice *choice);

#endif
