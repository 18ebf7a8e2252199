/* --summary: a profile of each column, by grouping the values by the column that they are in. */
#ifndef COLSCAN_SUMMARY_H
#define COLSCAN_SUMMARY_H

#include "colscan/grouping.h"
#include "colscan/settings.h"

typedef struct {
    Program program;
    Binding binding;
    Expr *cast;
    Grouping grouping;
    _Atomic uint64_t rows;
} Summary;

bool summary_open(Summary *summary, Settings *settings, Error *error);
/* Uses the evaluator's scratch memory. */
bool summary_add(Summary *summary, unsigned worker, const Batch *batch, Evaluator *evaluator);
bool summary_write(Summary *summary, const Schema *schema, Sink *sink, Job *job, Evaluator *evaluator);
void summary_close(Summary *summary);

#endif
