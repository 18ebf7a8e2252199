/* Which rows of a Parquet row group could pass -w, by all that the file says about them. */
#ifndef COLSCAN_ROW_CHOICE_H
#define COLSCAN_ROW_CHOICE_H

#include "colscan/evaluate.h"
#include "colscan/operands.h"
#include "parquet/reader.h"

typedef struct {
    int64_t start, end;
} RowRange;

/* By statistics and Bloom filters. `where` may be NULL. */
bool row_group_may_match(const ParquetInput *input, uint32_t group, const Expr *where, Evaluator *evaluator);
/* By dictionaries and the page index: fills `ranges` with RowRange, in order, for the reader's row group. */
bool row_group_choose(const ParquetInput *input, ParquetReader *reader, const Expr *where, Evaluator *evaluator,
                      Buffer *ranges, Error *error);

#endif
