#include "colscan/group_table.h"

#include <stdlib.h>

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
    for (uint32_t i = 0; i < aggregate_count; i++) {
        GroupItems *items = &table->columns[i].items;
        items->has_groups = key_count;
        items->has_counts = !aggregates[i]->is_distinct;
        items->values.direct_limit = items->pairs.direct_limit = direct_limit;
    }
    return true;
}

void group_table_clear(GroupTable *table) {
    for (uint32_t i = 0; table->keys && i < keys_and_pairs(table); i++)
        keys_free(&table->keys[i]);
    for (uint32_t i = 0; table->columns && i < table->aggregate_count; i++) {
        buffer_free(&table->columns[i].states);
        group_items_clear(&table->columns[i].items);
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
        size += column->states.size + group_items_memory(&column->items);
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

/* `items`, if not NULL, gets what `add` made of each row's value. */
static bool add_each(Folding *folding, const Targets *targets, const Vector *args, Value *items) {
    const Expr *expr = folding->expr;
    const size_t size = expr->aggregate->state_size;
    uint64_t first = folding->order;
    for (uint32_t i = 0; i < targets->rows.count; i++) {
        uint32_t row = targets->rows.rows[i];
        Value values[2] = {vector_get(&args[0], row), expr->count > 1 ? vector_get(&args[1], row) : (Value){0}};
        folding->order = first + row;
        if (!expr->aggregate->add(folding, targets_state(targets, i, size), values))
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
        return group_items_count(&column->items, evaluator, &targets, &args[0]);
    const Targets all = targets;
    if (aggregate->add_many && !aggregate->add_many(folding, &targets, args))
        return false;
    uint64_t order = folding->order;
    if (aggregate->items != ITEMS_COUNTED)
        return add_each(folding, &targets, args, NULL) &&
               (!aggregate->items ||
                evaluator_check(evaluator, item_log_add_rows(&column->items.log, &all, &args[0], order)));
    Value *items = targets.rows.count ? EVALUATOR_ARRAY(evaluator, Value, targets.rows.count) : NULL;
    return (!targets.rows.count || (items && add_each(folding, &targets, args, items))) &&
           group_items_sample(&column->items, evaluator, all, args[0], items);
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

bool group_table_add_distinct(GroupTable *table, Evaluator *evaluator) {
    for (uint32_t i = 0; i < table->aggregate_count; i++) {
        const GroupItems *items = &table->columns[i].items;
        Folding folding = {.evaluator = evaluator, .expr = table->aggregates[i], .heap = &table->heap};
        for (uint32_t index = 0; index < group_items_pair_count(items); index++) {
            ItemPair pair = group_items_pair(items, index);
            /* Fetching a value is a cache miss, which a count can do without. */
            Value item = folding.expr->aggregate->ignores_values ? (Value){0} : keys_value(&items->values, pair.value);
            if (!folding.expr->aggregate->add(&folding, group_table_state(table, i, pair.group), &item))
                return false;
        }
    }
    return true;
}

bool group_table_add_logged(GroupTable *table, Evaluator *evaluator, unsigned threads) {
    for (uint32_t i = 0; i < table->aggregate_count; i++) {
        const Buffer *logs = &table->columns[i].items.logs;
        Folding folding = {.evaluator = evaluator, .expr = table->aggregates[i], .heap = &table->heap};
        Targets targets = {.states = table->columns[i].states.data, .group_count = table->count};
        if (logs->size &&
            !item_log_deal(BUFFER_ITEMS(logs, ItemLog), BUFFER_COUNT(logs, ItemLog), &folding, &targets, threads))
            return false;
    }
    return true;
}

void group_table_save(const GroupTable *table, uint32_t group, Folding folding, Buffer *out) {
    for (uint32_t i = 0; i < table->aggregate_count; i++) {
        folding.expr = table->aggregates[i];
        folding.expr->aggregate->save(&folding, group_table_state(table, i, group), out);
    }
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
        merged = group_items_merge_saved(&table->columns[part - 1].items, group, &saved, &folding);
    }
    return merged && ((!saved.failed && !cursor_left(&saved)) ||
                      error_set(folding.evaluator->error, "a partial result is damaged"));
}
