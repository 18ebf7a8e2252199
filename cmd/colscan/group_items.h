/* The values that some aggregates need beyond their states: distinct ones, a quantile's, and a list's. */
#ifndef COLSCAN_GROUP_ITEMS_H
#define COLSCAN_GROUP_ITEMS_H

#include "colscan/item_log.h"
#include "colscan/keys.h"
#include "colscan/samples.h"

/* One aggregate's, in one table. Zero-initialise it, and set the two flags and the keys' limits. */
typedef struct {
    bool has_groups, has_counts;
    /* Each distinct value, each pair of group and value, and its count. Without groups, the values are the pairs. */
    Keys values, pairs;
    Buffer counts;
    /* A quantile lists its values instead, for as long as few of those pairs have come twice. */
    Samples samples;
    uint64_t rows;
    bool counts_all; /* from now on */
    Buffer runs;     /* Samples: all its values after group_items_list, and those of tables merged into it */
    ItemLog log;     /* a list's values */
    Buffer logs;     /* ItemLog: that log at the end, and those of tables merged into it */
} GroupItems;

/* Each run costs memory for every group. */
enum { MOST_SAMPLE_RUNS = 4 };
enum { ITEM_ORDER_SIZE = 8 };

static inline bool aggregate_has_items(const Expr *aggregate) {
    return aggregate->is_distinct || aggregate->aggregate->items != ITEMS_NONE;
}

/* Spilled, such an item is an order in ITEM_ORDER_SIZE bytes, and then some rows' tagged values. */
static inline bool aggregate_items_are_ordered(const Expr *aggregate) {
    return !aggregate->is_distinct && aggregate->aggregate->items == ITEMS_IN_ORDER;
}

typedef struct {
    uint32_t group, value; /* a number among the values */
    uint64_t count;
} ItemPair;

static inline uint32_t group_items_pair_count(const GroupItems *items) {
    return items->has_groups ? items->pairs.count : items->values.count;
}

static inline ItemPair group_items_pair(const GroupItems *items, uint32_t index) {
    ItemPair pair = {0, index, items->has_counts ? BUFFER_ITEMS(&items->counts, uint64_t)[index] : 1};
    if (items->has_groups)
        keys_pair(&items->pairs, index, &pair.group, &pair.value);
    return pair;
}

/* Leaves it empty, and fit for use. */
void group_items_clear(GroupItems *items);
/* The same for the counted pairs alone. */
void group_items_clear_pairs(GroupItems *items);
size_t group_items_memory(const GroupItems *items);
size_t group_items_pair_memory(const GroupItems *items);

/* Each takes the targets' rows of `values`. */
bool group_items_count(GroupItems *items, Evaluator *evaluator, const Targets *targets, const Vector *values);
/* If `made` is not NULL, it has the values instead, one for each of the rows. */
bool group_items_sample(GroupItems *items, Evaluator *evaluator, Targets targets, Vector values, Value *made);

/* Adds a saved count and item. */
bool group_items_merge_saved(GroupItems *items, uint32_t group, Cursor *saved, const Folding *folding);
/* Takes in another table's distinct values, runs or logs. Its group g is this one's places[g]. */
bool group_items_merge(GroupItems *items, GroupItems *other, const uint32_t *places, unsigned threads, Error *error);

/* Turns some samples into counted pairs. STEP_END: there were none. */
Step group_items_count_samples(GroupItems *items, Evaluator *evaluator);
/* The other way round, for all the pairs. STEP_END: their values do not fit, and they stay. */
Step group_items_list(GroupItems *items, Error *error);
/* Then hands the samples over to `runs`, and the log to `logs`. */
bool group_items_end_run(GroupItems *items, Error *error);

#endif
