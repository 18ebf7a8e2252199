/*
 * Groups rows in a table per thread. A table that outgrows its share of the memory is emptied into a sorter,
 * part by part; at the end the parts come back in order, and each group is finished as it passes.
 */
#ifndef COLSCAN_GROUPING_H
#define COLSCAN_GROUPING_H

#include "colscan/group_table.h"
#include "colscan/sorter.h"

typedef struct {
    GroupTable *tables;
    unsigned table_count;
    size_t budget;
    const Field *key_types; /* as first known: they choose the order in which text keys are spilled */
    Sorter parts;
} Grouping;

/* Borrows the aggregates and the types. */
bool grouping_open(Grouping *grouping, const Field *key_types, uint32_t key_count, Expr *const *aggregates,
                   uint32_t aggregate_count, unsigned threads, size_t budget, Error *error);
void grouping_close(Grouping *grouping);

/* Adds the selected rows of the evaluator's batch. */
bool grouping_add_rows(Grouping *grouping, unsigned worker, Evaluator *evaluator, const Vector *keys, uint64_t order);
/* The same for a partial result, whose columns are the keys, the part and its bytes. */
bool grouping_add_parts(Grouping *grouping, unsigned worker, Evaluator *evaluator, const Vector *columns,
                        uint64_t order);

/* Where finished groups go. */
typedef struct {
    const Program *program;
    const Binding *binding;
    const Field *types;  /* of the keys, then of the results */
    bool partial;        /* give the keys, the part and its bytes instead of results */
    const Value *before; /* if not NULL, groups whose first key is not below it stay for later */
    void *context;
    /*
     * The groups are the evaluator's slots. `ordered`: all come in the order of their keys, and one batch at a time.
     * STEP_END: no more are wanted.
     */
    Step (*take)(void *context, unsigned worker, Evaluator *evaluator, bool ordered);
} GroupOutput;

/* With no rows being added. */
bool grouping_finish(Grouping *grouping, const GroupOutput *output, Error *error);

/* Drops any parts that it has. */
bool grouping_open_parts(Grouping *grouping, Error *error);
/* Empties a worker's table into the parts. */
bool grouping_spill(Grouping *grouping, unsigned worker, Evaluator *evaluator);

#endif
