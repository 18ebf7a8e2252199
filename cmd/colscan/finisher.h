/* Gathers finished groups into batches, for one thread. */
#ifndef COLSCAN_FINISHER_H
#define COLSCAN_FINISHER_H

#include "base/pool.h"
#include "colscan/grouping.h"

typedef struct {
    const GroupOutput *output;
    unsigned worker;
    PoolJob *job;        /* may be NULL; if not, batches wait for its turn */
    Evaluator evaluator; /* its arena is reset after each batch */
    Arena arena;
    uint32_t key_count, width, rows, most_rows;
    Value *values; /* by column, then by row */
    Value *keys;   /* of the group in hand */
    size_t text_size;
    bool borrows;      /* the keys and the states last until the next flush */
    bool is_ordered;   /* see GroupOutput */
    bool is_satisfied; /* no more groups are wanted */
} Finisher;

/* Close it either way. */
bool finisher_open(Finisher *finisher, const GroupTable *model, const GroupOutput *output, unsigned worker,
                   Error *error);
void finisher_close(Finisher *finisher);

/* Each adds a row, with the keys in hand. */
bool finisher_put_results(Finisher *finisher, const GroupTable *table, uint32_t group);
bool finisher_put_part(Finisher *finisher, uint64_t part, Slice bytes);
bool finisher_flush(Finisher *finisher);

/* The two ways to finish, in finish_tables.c and finish_parts.c. */
bool finish_tables(Grouping *grouping, const GroupOutput *output, Error *error);
bool finish_parts(Grouping *grouping, const GroupOutput *output, Error *error);

#endif
