/* Deciding, from what is known of columns without reading them, that no row can pass a filter. */
#ifndef COLSCAN_PRUNE_H
#define COLSCAN_PRUNE_H

#include "colscan/evaluate.h"
#include "parquet/bounds.h"

/* Starts zeroed, which means that nothing is known. */
typedef struct {
    bool is_constant, has_bounds;
    Value constant;
    Bounds bounds;
    const ParquetFile *file; /* if not NULL, where a Bloom filter may be */
    uint32_t group, leaf;
} ColumnFacts;

/* `column` is a binding's place. */
typedef void FactFinder(const void *context, uint32_t column, ColumnFacts *facts);

/* Both err towards true, and with TUPLEKIT_NO_SKIPPING in the environment are always true. */
bool prune_may_be_true(Evaluator *evaluator, const Expr *expr, FactFinder *find, const void *context);
/* For an expression of one column, all of whose values are in the dictionary. */
bool prune_may_match_entry(Evaluator *evaluator, const Expr *expr, const Dictionary *dictionary, bool may_be_null);

#endif
