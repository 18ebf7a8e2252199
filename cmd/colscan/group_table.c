#include "colscan/group_table.h"

#include <stdlib.h>

static bool aggregate_has_items(const Expr *aggregate) {
    return aggregate->is_distinct || aggregate->aggregate->items != ITEMS_NONE;
}

/* The pairs follow the keys in one array. */
static uint32_t keys_and_pairs(const GroupTable *table) { return 2 * table->key_count; }

bool group_table_open(GroupTable *table, uint32_t key_count, Expr *const *aggregates, uint32_t aggregate_count,
                      size_t budget, Error *error) {
    Keys *keys = calloc(2 * key_count + 1, sizeof *keys);
    *table = (GroupTable){
        .aggregates = aggregates,
        .key_count = key_count,
        .aggregate_count = aggregate_count,
        .keys = keys,
        .pairs = keys ? keys + key_count : NULL,
        .columns = calloc(aggregate_count + 1, sizeof(AggregateColumn)),
    };
    if (!keys || !table->columns)
        return error_memory(error);
    size_t direct_limit = MIN(budget / 32 / (key_count + aggregate_count + 1), 4 * MIB);
    for (uint32_t i = 0; i < 2 * key_count; i++)
        keys[i].direct_limit = direct_limit;
    for (uint32_t i = 0; i < aggregate_count; i++)
        table->columns[i].values.direct_limit = table->columns[i].pairs.direct_limit = direct_limit;
    return true;
}

void group_table_clear(GroupTable *table) {
    for (uint32_t i = 0; table->keys && i < keys_and_pairs(table); i++)
        keys_free(&table->keys[i]);
    for (uint32_t i = 0; table->columns && i < table->aggregate_count; i++) {
        buffer_free(&table->columns[i].states);
        buffer_free(&table->columns[i].counts);
        keys_free(&table->columns[i].values);
        keys_free(&table->columns[i].pairs);
    }
    arena_free(&table->heap);
    table->count = 0;
}

void group_table_close(GroupTable *table) {
    group_table_clear(table);
    free(table->keys);
    free(table->columns);
    *table = (GroupTable){0};
}

size_t group_table_memory(const GroupTable *table) {
    size_t size = table->heap.size;
    for (uint32_t i = 0; i < keys_and_pairs(table); i++)
        size += keys_memory(&table->keys[i]);
    for (const AggregateColumn *column = table->columns; column < table->columns + table->aggregate_count; column++)
        size += column->states.size + column->counts.size + keys_memory(&column->values) + keys_memory(&column->pairs);
    return size;
}

static uint32_t count_groups(const GroupTable *table) {
    if (!table->key_count)
        return 1;
    return table->key_count == 1 ? table->keys[0].count : table->pairs[table->key_count - 1].count;
}

/* Gives the groups that were just found their states. */
static bool settle_groups(GroupTable *table, Error *error) {
    bool sound = true;
    for (uint32_t i = 0; i < keys_and_pairs(table); i++)
        sound &= !table->keys[i].failed;
    uint32_t count = count_groups(table);
    for (uint32_t i = 0; sound && count > table->count && i < table->aggregate_count; i++)
        sound = buffer_fill_to(&table->columns[i].states, 0, count * table->aggregates[i]->aggregate->state_size);
    table->count = sound ? count : table->count;
    return sound || error_memory(error);
}

uint32_t *group_table_find_all(GroupTable *table, Evaluator *evaluator, const Vector *keys, Selection rows) {
    uint32_t *groups = table->key_count ? NULL : ARENA_ZEROED(evaluator->arena, uint32_t, selection_extent(rows));
    for (uint32_t k = 0; k < table->key_count; k++) {
        uint32_t *numbers = EVALUATOR_ARRAY(evaluator, uint32_t, selection_extent(rows));
        if (!numbers)
            return NULL;
        keys_number_vector(&table->keys[k], &keys[k], rows, numbers, evaluator->arena);
        if (k)
            keys_number_pairs(&table->pairs[k], groups, numbers, rows, evaluator->arena);
        groups = numbers;
    }
    return evaluator_check(evaluator, groups) && settle_groups(table, evaluator->error) ? groups : NULL;
}

bool group_table_prepare_views(GroupTable *table, const GroupTable *other) {
    bool possible = table->key_count > 0;
    /* Text of two kinds would change a key's kind, and items would be added: a view can do neither. */
    for (uint32_t k = 0; k < table->key_count; k++)
        possible &= __builtin_popcount(table->keys[k].text_kinds | other->keys[k].text_kinds) <= 1;
    for (uint32_t i = 0; i < table->aggregate_count; i++)
        possible &= !aggregate_has_items(table->aggregates[i]);
    for (uint32_t k = 0; k < keys_and_pairs(table); k++)
        possible = possible && keys_prepare_views(&table->keys[k]);
    return possible;
}

bool group_table_open_view(GroupTable *view, const GroupTable *table, Error *error) {
    *view = *table;
    view->heap = (Arena){0};
    view->keys = calloc(keys_and_pairs(table), sizeof(Keys));
    if (!view->keys)
        return error_memory(error);
    view->pairs = view->keys + table->key_count;
    for (uint32_t k = 0; k < keys_and_pairs(table); k++)
        view->keys[k] = keys_view(&table->keys[k]);
    return true;
}

void group_table_close_view(GroupTable *view) {
    for (uint32_t k = 0; view->keys && k < keys_and_pairs(view); k++)
        keys_free_view(&view->keys[k]);
    free(view->keys);
    arena_free(&view->heap);
}

bool group_table_find(GroupTable *table, const Value *keys, uint32_t *group, Error *error) {
    *group = 0;
    for (uint32_t k = 0; k < table->key_count; k++) {
        uint32_t number = keys_number_value(&table->keys[k], &keys[k]);
        *group = k ? keys_number_pair(&table->pairs[k], *group, number) : number;
    }
    return settle_groups(table, error);
}

void group_table_keys(const GroupTable *table, uint32_t group, Value *keys) {
    for (uint32_t k = table->key_count, number; k-- > 0;) {
        number = group;
        if (k)
            keys_pair(&table->pairs[k], group, &group, &number);
        keys[k] = keys_value(&table->keys[k], number);
    }
}

static bool settle_items(AggregateColumn *column, Error *error) {
    return (!column->values.failed && !column->pairs.failed &&
            buffer_fill_to(&column->counts, 0, column->pairs.count * sizeof(uint64_t))) ||
           error_memory(error);
}

static bool add_items(AggregateColumn *column, Evaluator *evaluator, const Targets *targets, const Vector *items) {
    uint32_t *numbers = EVALUATOR_ARRAY(evaluator, uint32_t, selection_extent(targets->rows));
    if (!numbers)
        return false;
    keys_number_vector(&column->values, items, targets->rows, numbers, evaluator->arena);
    keys_number_pairs(&column->pairs, targets->groups, numbers, targets->rows, evaluator->arena);
    if (!settle_items(column, evaluator->error))
        return false;
    for (uint32_t i = 0; i < targets->rows.count; i++)
        BUFFER_ITEMS(&column->counts, uint64_t)[numbers[targets->rows.rows[i]]]++;
    return true;
}

static void start_ordered_item(Evaluator *evaluator, uint64_t order) {
    evaluator->text.size = 0;
    buffer_append_number(&evaluator->text, __builtin_bswap64(order), ITEM_ORDER_SIZE);
}

/* A group's values in one batch make one item, or several if another group takes its slot between them. */
static bool add_ordered_items(AggregateColumn *column, Evaluator *evaluator, Targets targets, const Vector *values,
                              uint64_t order) {
    enum { SLOTS = 256 };
    uint32_t *firsts = EVALUATOR_ARRAY(evaluator, uint32_t, targets.rows.count), count = 0;
    uint32_t *next = EVALUATOR_ARRAY(evaluator, uint32_t, selection_extent(targets.rows));
    Value *items = EVALUATOR_ARRAY(evaluator, Value, targets.rows.count);
    uint32_t lasts[SLOTS] = {0}; /* as in `next`, a row plus one */
    if (!firsts || !next || !items)
        return false;
    for (uint32_t i = 0; i < targets.rows.count; i++) {
        uint32_t row = targets.rows.rows[i], *last = &lasts[targets.groups[row] % SLOTS];
        if (*last && targets.groups[*last - 1] == targets.groups[row])
            next[*last - 1] = row + 1;
        else
            firsts[count++] = row;
        next[row] = 0;
        *last = row + 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        start_ordered_item(evaluator, order + firsts[i]);
        for (uint32_t link = firsts[i] + 1; link; link = next[link - 1]) {
            Value value = vector_get(values, link - 1);
            value_encode(&evaluator->text, &value);
        }
        if (!evaluator_take_text(evaluator, &items[i]))
            return false;
    }
    Vector joined;
    targets.rows = (Selection){firsts, count};
    return evaluator_check(evaluator, vector_from_values(&joined, items, targets.rows, evaluator->arena)) &&
           add_items(column, evaluator, &targets, &joined);
}

/* `items`, if not NULL, gets what `add` made of each row's value. */
static bool add_each(Folding *folding, const Targets *targets, const Vector *args, Value *items) {
    const Expr *expr = folding->expr;
    uint64_t first = folding->order;
    for (uint32_t i = 0; i < targets->rows.count; i++) {
        uint32_t row = targets->rows.rows[i];
        Value values[2] = {vector_get(&args[0], row), expr->count > 1 ? vector_get(&args[1], row) : (Value){0}};
        folding->order = first + row;
        if (!expr->aggregate->add(folding, targets->states + targets->groups[row] * expr->aggregate->state_size,
                                  values))
            return false;
        if (items)
            items[i] = values[0];
    }
    return true;
}

static bool add_to_aggregate(AggregateColumn *column, Folding *folding, Targets targets) {
    Evaluator *evaluator = folding->evaluator;
    const Expr *expr = folding->expr;
    const Aggregate *aggregate = expr->aggregate;
    Vector args[2] = {0};
    for (uint32_t k = 0; k < expr->count; k++)
        if (!evaluate(evaluator, expr->args[k], targets.rows, &args[k]))
            return false;
    if (!aggregate->sees_nulls &&
        !evaluator_check(evaluator, vector_drop_nulls(&args[0], &targets.rows, evaluator->arena)))
        return false;
    /* Distinct values reach the aggregate only at the end, once each. */
    if (expr->is_distinct)
        return add_items(column, evaluator, &targets, &args[0]);
    if (aggregate->add_many && !(evaluator_check(evaluator, vector_flatten(&args[0], targets.rows, evaluator->arena)) &&
                                 aggregate->add_many(folding, &targets, &args[0])))
        return false;
    uint64_t order = folding->order;
    if (aggregate->items != ITEMS_COUNTED)
        return add_each(folding, &targets, args, NULL) &&
               (!aggregate->items || add_ordered_items(column, evaluator, targets, &args[0], order));
    Value *items = EVALUATOR_ARRAY(evaluator, Value, targets.rows.count);
    return items && add_each(folding, &targets, args, items) &&
           evaluator_check(evaluator, vector_from_values(&args[0], items, targets.rows, evaluator->arena)) &&
           add_items(column, evaluator, &targets, &args[0]);
}

bool group_table_add_rows(GroupTable *table, Evaluator *evaluator, const Vector *keys, uint64_t order) {
    Selection rows = evaluator->batch->selection;
    const uint32_t *groups = group_table_find_all(table, evaluator, keys, rows);
    ArenaMark mark = arena_mark(evaluator->arena);
    for (uint32_t i = 0; groups && i < table->aggregate_count; i++, arena_rewind(evaluator->arena, mark)) {
        Folding folding = {evaluator, table->aggregates[i], &table->heap, order, false};
        if (!add_to_aggregate(&table->columns[i], &folding,
                              (Targets){table->columns[i].states.data, groups, table->count, rows}))
            return false;
    }
    return groups;
}

static bool merge_distinct(AggregateColumn *column, const AggregateColumn *other, const uint32_t *places,
                           Evaluator *evaluator) {
    enum { AT_ONCE = 512 };
    Value values[AT_ONCE];
    uint32_t groups[AT_ONCE], number;
    for (uint32_t first = 0; first < other->pairs.count; first += AT_ONCE) {
        Targets targets = {.groups = groups, .rows = selection_all(MIN(other->pairs.count - first, (uint32_t)AT_ONCE))};
        for (uint32_t i = 0; i < targets.rows.count; i++) {
            keys_pair(&other->pairs, first + i, &groups[i], &number);
            groups[i] = places[groups[i]];
            values[i] = keys_value(&other->values, number);
        }
        Vector items;
        if (!evaluator_check(evaluator, vector_from_values(&items, values, targets.rows, evaluator->arena)) ||
            !add_items(column, evaluator, &targets, &items))
            return false;
        arena_reset(evaluator->arena);
    }
    return true;
}

bool group_table_merge_distinct(GroupTable *table, const GroupTable *other, const uint32_t *places,
                                Evaluator *evaluator) {
    for (uint32_t i = 0; i < table->aggregate_count; i++)
        if (!merge_distinct(&table->columns[i], &other->columns[i], places, evaluator))
            return false;
    return true;
}

bool group_table_add_distinct(GroupTable *table, Evaluator *evaluator) {
    for (uint32_t i = 0; i < table->aggregate_count; i++) {
        const AggregateColumn *column = &table->columns[i];
        Folding folding = {.evaluator = evaluator, .expr = table->aggregates[i], .heap = &table->heap};
        for (uint32_t pair = 0, group, number; pair < column->pairs.count; pair++) {
            keys_pair(&column->pairs, pair, &group, &number);
            Value item = keys_value(&column->values, number);
            if (!folding.expr->aggregate->add(&folding, group_table_state(table, i, group), &item))
                return false;
        }
    }
    return true;
}

void group_table_save(const GroupTable *table, uint32_t group, Folding folding, Buffer *out) {
    for (uint32_t i = 0; i < table->aggregate_count; i++) {
        folding.expr = table->aggregates[i];
        folding.expr->aggregate->save(&folding, group_table_state(table, i, group), out);
    }
}

static bool merge_item(AggregateColumn *column, uint32_t group, Cursor *saved, const Folding *folding) {
    uint64_t count = (uint64_t)cursor_varint(saved);
    if (!value_validate(slice_between(saved->at, saved->end)))
        cursor_fail(saved);
    Value item = value_decode(saved);
    if (folding->portable && aggregate_items_are_ordered(folding->expr)) {
        start_ordered_item(folding->evaluator, folding->order);
        value_encode(&folding->evaluator->text, &item);
        if (!evaluator_take_text(folding->evaluator, &item))
            return false;
    }
    uint32_t pair = keys_number_pair(&column->pairs, group, keys_number_value(&column->values, &item));
    if (!settle_items(column, folding->evaluator->error))
        return false;
    BUFFER_ITEMS(&column->counts, uint64_t)[pair] += count;
    return true;
}

bool group_table_merge(GroupTable *table, uint32_t group, uint64_t part, Slice bytes, Folding folding) {
    Cursor saved = cursor_over(bytes);
    bool merged = true;
    folding.heap = &table->heap;
    for (uint32_t i = 0; merged && !part && i < table->aggregate_count && !saved.failed; i++) {
        folding.expr = table->aggregates[i];
        merged = folding.expr->aggregate->merge(&folding, group_table_state(table, i, group), &saved);
    }
    if (part > table->aggregate_count || (part && !aggregate_has_items(table->aggregates[part - 1]))) {
        cursor_fail(&saved);
    } else if (part) {
        folding.expr = table->aggregates[part - 1];
        merged = merge_item(&table->columns[part - 1], group, &saved, &folding);
    }
    return merged && ((!saved.failed && !cursor_left(&saved)) ||
                      error_set(folding.evaluator->error, "a partial result is damaged"));
}
