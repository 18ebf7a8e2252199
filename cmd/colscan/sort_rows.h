/* Sorts rows by the values of keys, as Pig's raw comparator does: the keys are serialised, then compared as bytes. */
#ifndef COLSCAN_SORT_ROWS_H
#define COLSCAN_SORT_ROWS_H

#include "colscan/sorter.h"
#include "common/sink.h"

typedef struct {
    Vector values;
    bool descending;
} SortKey;

/* Rows with equal keys keep the order of `order` plus their row number. */
bool sort_add_rows(Sorter *sorter, unsigned index, Batch *batch, const SortKey *keys, size_t key_count, uint64_t order,
                   Arena *arena, Error *error);
/* Narrows the selection to the rows whose first key could still be within the sorter's limit. */
bool sort_drop_hopeless(const Sorter *sorter, unsigned lane, SortKey *first, Selection *rows, Arena *arena,
                        Error *error);
/* Writes the rows in order. `schema` has the columns of every batch that was added, in the same places. */
bool sort_write_rows(Sorter *sorter, const Schema *schema, Sink *sink, unsigned threads, Error *error);

#endif
