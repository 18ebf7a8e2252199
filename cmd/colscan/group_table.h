/* One thread's groups and their aggregates' states. */
#ifndef COLSCAN_GROUP_TABLE_H
#define COLSCAN_GROUP_TABLE_H

#include "colscan/group_items.h"

typedef struct {
    Buffer states;
    GroupItems items;
} AggregateColumn;

/* Each key's values are numbered on their own; a group is the pair of the earlier keys' group and that number. */
typedef struct {
    Expr *const *aggregates;
    uint32_t key_count, aggregate_count;
    Keys *keys, *pairs;
    AggregateColumn *columns;
    uint32_t count;
    Arena heap;
} GroupTable;

bool group_table_open(GroupTable *table, uint32_t key_count, Expr *const *aggregates, uint32_t aggregate_count,
                      size_t budget, Error *error);
/* Leaves it empty, and fit for use. */
void group_table_clear(GroupTable *table);
void group_table_close(GroupTable *table);
size_t group_table_memory(const GroupTable *table);

/* Evaluates the aggregates' arguments in the batch's selected rows, and adds those. */
bool group_table_add_rows(GroupTable *table, Evaluator *evaluator, const Vector *keys, uint64_t order);

/* Finds or makes the selected rows' groups. NULL on failure. */
uint32_t *group_table_find_all(GroupTable *table, Evaluator *evaluator, const Vector *keys, Selection rows);
/* Finds or makes one group. */
bool group_table_find(GroupTable *table, const Value *keys, uint32_t *group, Error *error);
void group_table_keys(const GroupTable *table, uint32_t group, Value *keys);

/*
 * A view lets one of several threads find groups and change their states, which may then borrow from the view. A group
 * that the table lacks is KEY_UNKNOWN. The first call says whether that will do for merging the other's groups.
 */
bool group_table_prepare_views(GroupTable *table, const GroupTable *other);
bool group_table_open_view(GroupTable *view, const GroupTable *table, Error *error);
void group_table_close_view(GroupTable *view);

static inline void *group_table_state(const GroupTable *table, uint32_t aggregate, uint32_t group) {
    return table->columns[aggregate].states.data + group * table->aggregates[aggregate]->aggregate->state_size;
}

/* Once all distinct values are in, gives them to their aggregates, in no particular order. */
bool group_table_add_distinct(GroupTable *table, Evaluator *evaluator);
/* The same for the lists' values, in the order of their rows. */
bool group_table_add_logged(GroupTable *table, Evaluator *evaluator, unsigned threads);

/* In a partial result, the columns after the keys that hold a part's number and its bytes. */
enum { PART_COLUMNS = 2 };

/*
 * A group travels as parts. Part 0 is all its saved states; part k is an item of the kth aggregate: its count,
 * then its tagged value. `folding` gives the evaluator, the order and whether the parts are portable.
 */
void group_table_save(const GroupTable *table, uint32_t group, Folding folding, Buffer *out);
bool group_table_merge(GroupTable *table, uint32_t group, uint64_t part, Slice saved, Folding folding);

#endif
