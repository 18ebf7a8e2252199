/* Aggregates that keep values as they are: the least, the greatest, the first, the last, or all. */
#include "colscan/aggregate.h"
#include "tuple/frame.h"
#include "tuple/order.h"

/* The variants: how a value must compare with the one held, to take its place. */
enum { LESS = -1, GREATER = 1 };

/* A value with its own copy of any text. */
typedef struct {
    Value value;
    uint8_t *room;
    size_t capacity;
} Held;

static bool hold(Folding *folding, Held *held, const Value *value) {
    held->value = value->kind ? *value : (Value){0};
    if (!value_has_text(value))
        return true;
    if (value->text.size >= held->capacity) {
        held->capacity = MAX(value->text.size + 1, 2 * held->capacity);
        held->room = arena_allocate(folding->heap, held->capacity);
    }
    held->value.text.data = held->room;
    return evaluator_check(folding->evaluator, held->room && memcpy(held->room, value->text.data, value->text.size));
}

static Value take_saved(Cursor *saved) {
    const uint8_t *start = saved->at;
    Value value = value_decode(saved);
    if (kind_is_nested(value.kind) && !value_validate(slice_between(start, saved->at)))
        cursor_fail(saved);
    return saved->failed ? (Value){0} : value;
}

/* Values that sort alike may still print apart, as 1.0 and 1.00 do; which one wins must not be left to chance. */
static int break_tie(const Value *a, const Value *b) {
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    if (a->scale != b->scale)
        return COMPARE(a->scale, b->scale);
    if (kind_is_real(a->kind))
        return COMPARE((int64_t)load64(&a->real), (int64_t)load64(&b->real));
    return value_has_text(a) ? slice_compare(a->text, b->text) : 0;
}

static bool add_extreme(Folding *folding, void *state, Value *args) {
    Held *best = state;
    int wanted = folding->expr->aggregate->variant;
    int order = best->value.kind ? order_compare(args, &best->value, &folding->evaluator->keys) : wanted;
    if (!order)
        order = break_tie(args, &best->value);
    return (order != wanted || hold(folding, best, args)) &&
           buffer_check(&folding->evaluator->keys, folding->evaluator->error);
}

static bool suits_loses(const Vector *values) {
    return values->layout == LAYOUT_INTEGER || values->layout == LAYOUT_REAL || values->kind == KIND_STRING;
}

/* True may also be for a tie. False decides nothing. */
static inline bool loses(const Vector *values, uint32_t row, const Value *best, int wanted) {
    if (UNLIKELY(best->kind != values->kind || best->scale != values->scale || best->wide))
        return false;
    if (values->layout == LAYOUT_INTEGER)
        return wanted == LESS ? values->integers[row] >= best->integer : values->integers[row] <= best->integer;
    if (values->layout == LAYOUT_REAL)
        return wanted == LESS ? values->reals[row] > best->real : values->reals[row] < best->real;
    return slice_compare_padded(vector_text(values, row), best->text) != wanted;
}

/* Leaves to `add` only the rows that could win. */
static bool extreme_many(Folding *folding, Targets *targets, Vector *values) {
    if (!aggregate_flatten(folding, targets, values))
        return false;
    if (!suits_loses(values))
        return true;
    int wanted = folding->expr->aggregate->variant;
    for (uint32_t i = 0; i < targets->rows.count; i++) {
        uint32_t row = targets->rows.rows[i];
        Held *best = targets_state(targets, i, sizeof *best);
        if (loses(values, row, &best->value, wanted))
            continue;
        Value value = vector_get(values, row);
        if (!add_extreme(folding, best, &value))
            return false;
    }
    targets->rows.count = 0;
    return true;
}

static void save_held(const Folding *folding, const void *state, Buffer *out) {
    (void)folding;
    value_encode(out, &((const Held *)state)->value);
}

static bool merge_extreme(Folding *folding, void *state, Cursor *saved) {
    Value value = take_saved(saved);
    return !value.kind || add_extreme(folding, state, &value);
}

static bool finish_held(Folding *folding, void *state, Value *result) {
    (void)folding;
    *result = ((Held *)state)->value;
    return true;
}

/* For first and last the key is null, and only the order counts. */
typedef struct {
    Held chosen, key;
    uint64_t order; /* one more than the row's; 0 if there is none yet */
} Choice;

static bool choose(Folding *folding, Choice *choice, const Value *value, const Value *key, uint64_t order) {
    int wanted = folding->expr->aggregate->variant, verdict = wanted;
    if (choice->order)
        verdict = key->kind ? order_compare(key, &choice->key.value, &folding->evaluator->keys)
                            : COMPARE(order, choice->order);
    /* Of two rows with equal keys, the earlier wins. */
    bool wins = verdict ? verdict == wanted : order <= choice->order;
    if (!wins)
        return buffer_check(&folding->evaluator->keys, folding->evaluator->error);
    choice->order = order;
    return hold(folding, &choice->chosen, value) && hold(folding, &choice->key, key);
}

static bool add_choice(Folding *folding, void *state, Value *args) {
    bool has_key = folding->expr->count > 1;
    return (has_key && !args[1].kind) ||
           choose(folding, state, args, has_key ? &args[1] : &(Value){0}, folding->order + 1);
}

/* Each group notes the order of its first or last row, which alone is then left to `add`. */
static bool end_many(Folding *folding, Targets *targets, Vector *values) {
    (void)values;
    Choice *choices = (Choice *)(void *)targets->states;
    const Selection rows = targets->rows;
    const bool wants_last = folding->expr->aggregate->variant == GREATER;
    const uint64_t first = folding->order + 1;
    uint32_t *winners = EVALUATOR_ARRAY(folding->evaluator, uint32_t, rows.count), count = 0;
    for (uint32_t i = 0; winners && i < rows.count; i++) {
        uint32_t row = rows.rows[wants_last ? rows.count - 1 - i : i];
        uint64_t *order = &choices[targets->groups[row]].order;
        if (*order && (wants_last ? *order > first + row : *order < first + row))
            continue;
        *order = first + row;
        winners[count++] = row;
    }
    targets->rows = (Selection){winners, count};
    return winners;
}

static bool arg_many(Folding *folding, Targets *targets, Vector *values) {
    Vector *keys = &values[1];
    if (!evaluator_check(folding->evaluator, vector_drop_nulls(keys, &targets->rows, folding->evaluator->arena)) ||
        !aggregate_flatten(folding, targets, keys))
        return false;
    if (!suits_loses(keys))
        return true;
    const int wanted = folding->expr->aggregate->variant;
    for (uint32_t i = 0; i < targets->rows.count; i++) {
        uint32_t row = targets->rows.rows[i];
        Choice *choice = targets_state(targets, i, sizeof *choice);
        if (loses(keys, row, &choice->key.value, wanted) && choice->order <= folding->order + row)
            continue;
        Value value = vector_get(values, row), key = vector_get(keys, row);
        if (!choose(folding, choice, &value, &key, folding->order + row + 1))
            return false;
    }
    targets->rows.count = 0;
    return true;
}

static void save_choice(const Folding *folding, const void *state, Buffer *out) {
    const Choice *choice = state;
    buffer_append_varint(out, folding->portable ? choice->order > 0 : choice->order);
    value_encode(out, &choice->chosen.value);
    value_encode(out, &choice->key.value);
}

static bool merge_choice(Folding *folding, void *state, Cursor *saved) {
    uint64_t order = (uint64_t)cursor_varint(saved);
    Value value = take_saved(saved), key = take_saved(saved);
    return !order || choose(folding, state, &value, &key, folding->portable ? folding->order + 1 : order);
}

/* The items are gathered only once all rows are in. */
typedef struct {
    uint64_t count;
    uint8_t *items;
    size_t size, capacity;
} List;

static uint8_t *extend_list(Folding *folding, void *state, size_t size) {
    List *list = state;
    if (list->size + size > FRAME_MAX_PAYLOAD / 2) {
        (void)error_set(folding->evaluator->error, "%.*s: a list is over the limit of %d MiB",
                        SLICE_ARGS(folding->expr->source), FRAME_MAX_PAYLOAD >> 21);
        return NULL;
    }
    if (list->size + size > list->capacity) {
        list->capacity = 2 * list->size + size;
        uint8_t *larger = arena_allocate(folding->heap, list->capacity);
        list->items = larger && list->size ? memcpy(larger, list->items, list->size) : larger;
    }
    list->size += size;
    return evaluator_check(folding->evaluator, list->items) ? list->items + list->size - size : NULL;
}

static bool add_to_list(Folding *folding, void *state, Value *args) {
    ((List *)state)->count++;
    if (!folding->expr->is_distinct)
        return true;
    Buffer *encoded = &folding->evaluator->text;
    encoded->size = 0;
    value_encode(encoded, args);
    uint8_t *room =
        buffer_check(encoded, folding->evaluator->error) ? extend_list(folding, state, encoded->size) : NULL;
    return room && memcpy(room, encoded->data, encoded->size);
}

static bool finish_list(Folding *folding, void *state, Value *result) {
    (void)folding;
    const List *list = state;
    if (list->size)
        *result = value_text(KIND_LIST, (Slice){list->items, list->size});
    return true;
}

static Field list_type(const Field *argument) {
    return (Field){.kind = KIND_LIST, .child_count = 1, .children = argument};
}

#define EXTREME \
    sizeof(Held), aggregate_same_type, add_extreme, save_held, merge_extreme, finish_held, .add_many = extreme_many
#define CHOICE sizeof(Choice), aggregate_same_type, add_choice, save_choice, merge_choice, finish_held

const Aggregate choice_aggregates[] = {
    {"min", 1, EXTREME, .variant = LESS},
    {"max", 1, EXTREME, .variant = GREATER},
    {"first", 1, CHOICE, .variant = LESS, .sees_nulls = true, .add_many = end_many},
    {"last", 1, CHOICE, .variant = GREATER, .sees_nulls = true, .add_many = end_many},
    {"arg_min", 2, CHOICE, .variant = LESS, .add_many = arg_many},
    {"arg_max", 2, CHOICE, .variant = GREATER, .add_many = arg_many},
    {"list", 1, sizeof(List), list_type, add_to_list, aggregate_save_count, aggregate_merge_count, finish_list,
     .allows_distinct = true, .sees_nulls = true, .add_many = aggregate_count_many, .items = ITEMS_IN_ORDER,
     .extend = extend_list},
    {0},
};
