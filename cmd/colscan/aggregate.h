/* Aggregate functions. Their saved states are stored in partial results, so tuples(5) specifies them. */
#ifndef COLSCAN_AGGREGATE_H
#define COLSCAN_AGGREGATE_H

#include "colscan/evaluate.h"

/* What one aggregate is working with. */
typedef struct {
    Evaluator *evaluator;
    const Expr *expr;
    Arena *heap;    /* lasts as long as the states */
    uint64_t order; /* of the row in hand, among all rows */
    bool portable;  /* saved states leave this process, or come from another, so they hold no row's order */
} Folding;

/* Rows and where their states are: states + groups[row] * the state's size. */
typedef struct {
    uint8_t *states;
    const uint32_t *groups;
    uint32_t group_count;
    Selection rows;
} Targets;

/* The states of more than this many outgrow the cache. */
enum { MANY_GROUPS = 8192 };
/* Up to this many, a batch is first added up on the stack, in several lanes for each. */
enum { FEW_GROUPS = 64, LANES = 4 };

/* With many groups each state is a cache miss, and it may lie across two lines. */
ALWAYS_INLINE void prefetch_state(const uint8_t *state, size_t size) {
    __builtin_prefetch(state, 1);
    __builtin_prefetch(state + size - 1, 1);
}

/* The state of the `index`th selected row. Fetches a later row's meanwhile. */
ALWAYS_INLINE void *targets_state(const Targets *targets, uint32_t index, size_t size) {
    enum { AHEAD = 16 };
    const uint32_t *rows = targets->rows.rows;
    if (targets->group_count > MANY_GROUPS && index + AHEAD < targets->rows.count)
        prefetch_state(targets->states + targets->groups[rows[index + AHEAD]] * size, size);
    return targets->states + targets->groups[rows[index]] * size;
}

typedef enum {
    ITEMS_NONE,
    ITEMS_COUNTED,  /* it also needs each distinct value and its count, in order */
    ITEMS_IN_ORDER, /* it also needs each value, in the order of the rows */
} ItemUse;

/* States start zeroed. */
struct Aggregate {
    const char *name; /* NULL ends a table */
    unsigned arguments;
    size_t state_size;
    Field (*infer)(const Field *argument);
    /* May change args[0] into the item to keep. May be NULL if `add_many` takes every row. */
    bool (*add)(Folding *folding, void *state, Value *args);
    void (*save)(const Folding *folding, const void *state, Buffer *out);
    /* A fault fails the cursor. */
    bool (*merge)(Folding *folding, void *state, Cursor *saved);
    /* The result starts null, and may borrow from the heap. */
    bool (*finish)(Folding *folding, void *state, Value *result);

    /* The rest are optional. */
    int variant;
    bool allows_distinct, ignores_values, sees_nulls, takes_fraction;
    /* A tight loop over the arguments, which it may flatten. Narrows the rows to those that it leaves to `add`. */
    bool (*add_many)(Folding *folding, Targets *targets, Vector *values);
    ItemUse items;
    /* For ITEMS_IN_ORDER, after all merges: room for so many more bytes of tagged values. NULL on failure. */
    uint8_t *(*extend)(Folding *folding, void *state, size_t size);
    /* For ITEMS_COUNTED, after all merges. */
    bool (*take_item)(Folding *folding, void *state, const Value *item, uint64_t count);
    /* For the same, whose `add_many` takes all rows or none: only the item at this place and the next matter. */
    uint64_t (*find_place)(const Expr *expr, uint64_t count);
};

extern const Aggregate sum_aggregates[], choice_aggregates[], quantile_aggregates[], sketch_aggregates[];

/* One that takes so many arguments if there is one, else any of that name. */
const Aggregate *aggregate_find(Slice name, unsigned arguments);
void aggregate_suggest(Suggestion *suggestion);
bool aggregate_check(const Expr *expr, Error *error);

/* For the tables. */
Field aggregate_long_type(const Field *argument);
Field aggregate_double_type(const Field *argument);
Field aggregate_same_type(const Field *argument);
/* For a state that starts with its count, and saves only that. */
void aggregate_save_count(const Folding *folding, const void *state, Buffer *out);
bool aggregate_merge_count(Folding *folding, void *state, Cursor *saved);
bool aggregate_count_many(Folding *folding, Targets *targets, Vector *values);

static inline bool aggregate_flatten(const Folding *folding, const Targets *targets, Vector *values) {
    return evaluator_check(folding->evaluator, vector_flatten(values, targets->rows, folding->evaluator->arena));
}

#endif
