/*
 * A spilled part's key is its group's keys, the part's number and any item. Its payload is that number, then for
 * part 0 the group's tagged keys, then the part's bytes.
 */
#include "colscan/grouping.h"

#include "colscan/finisher.h"
#include "tuple/order.h"

#include <stdlib.h>

/* Half the memory is for the tables, and most of the rest for the parts on their way to disk. */
bool grouping_open_parts(Grouping *grouping, Error *error) {
    sorter_close(&grouping->parts);
    return sorter_open(&grouping->parts, grouping->table_count, grouping->budget / 4 * 3, UINT64_MAX, error);
}

bool grouping_open(Grouping *grouping, const Field *key_types, uint32_t key_count, Expr *const *aggregates,
                   uint32_t aggregate_count, unsigned threads, size_t budget, Error *error) {
    *grouping = (Grouping){.tables = calloc(threads, sizeof(GroupTable)),
                           .table_count = threads,
                           .budget = budget / 2,
                           .key_types = key_types};
    bool opened = grouping->tables ? grouping_open_parts(grouping, error) : error_memory(error);
    for (unsigned i = 0; opened && i < threads; i++)
        opened = group_table_open(&grouping->tables[i], key_count, aggregates, aggregate_count,
                                  grouping->budget / threads, error);
    /* Without keys there is one group, even if no row comes. */
    return opened && (key_count || group_table_find(&grouping->tables[0], NULL, &(uint32_t){0}, error));
}

void grouping_close(Grouping *grouping) {
    for (unsigned i = 0; grouping->tables && i < grouping->table_count; i++)
        group_table_close(&grouping->tables[i]);
    free(grouping->tables);
    sorter_close(&grouping->parts);
    *grouping = (Grouping){0};
}

typedef struct {
    Grouping *grouping;
    SortLane *lane;
    GroupTable *table;
    Value *keys;
    uint32_t aggregate; /* whose items are being spilled */
} Spill;

/* Text that reads the same is one key, whatever its kind. */
static void append_identity(Buffer *out, Value value, Kind text_kind) {
    value.kind = kind_is_text(value.kind) ? text_kind : value.kind;
    order_append_key(out, &value, false);
}

static Buffer *start_part(Spill *spill, uint32_t group, uint32_t part) {
    Buffer *out = sorter_start_record(spill->lane);
    group_table_keys(spill->table, group, spill->keys);
    for (uint32_t k = 0; k < spill->table->key_count; k++) {
        Kind declared = spill->grouping->key_types[k].kind;
        append_identity(out, spill->keys[k], kind_is_text(declared) ? declared : KIND_UNTYPED);
    }
    buffer_append_number(out, __builtin_bswap16((uint16_t)part), 2);
    return out;
}

static bool spill_states(Spill *spill, Evaluator *evaluator) {
    bool added = true;
    for (uint32_t group = 0; added && group < spill->table->count; group++) {
        Buffer *out = start_part(spill, group, 0);
        sorter_end_key(spill->lane);
        buffer_append_varint(out, 0);
        for (uint32_t k = 0; k < spill->table->key_count; k++)
            value_encode(out, &spill->keys[k]);
        group_table_save(spill->table, group, (Folding){.evaluator = evaluator}, out);
        added = sorter_end_record(&spill->grouping->parts, spill->lane, evaluator->error);
    }
    return added;
}

static void start_item(Spill *spill, Buffer *out, uint64_t count) {
    sorter_end_key(spill->lane);
    buffer_append_varint(out, spill->aggregate + 1);
    buffer_append_varint(out, count);
}

static bool spill_logged(void *context, uint32_t group, uint64_t order, Slice values, Error *error) {
    Spill *spill = context;
    Buffer *out = start_part(spill, group, spill->aggregate + 1);
    buffer_append_number(out, __builtin_bswap64(order), ITEM_ORDER_SIZE);
    start_item(spill, out, 1);
    size_t begun = value_begin_nested(out, KIND_BYTES);
    buffer_append_number(out, order, ITEM_ORDER_SIZE);
    buffer_append_slice(out, values);
    value_end_nested(out, begun);
    return sorter_end_record(&spill->grouping->parts, spill->lane, error);
}

static bool spill_pairs(Spill *spill, Error *error) {
    GroupItems *items = &spill->table->columns[spill->aggregate].items;
    bool added = true;
    for (uint32_t i = 0; added && i < group_items_pair_count(items); i++) {
        ItemPair pair = group_items_pair(items, i);
        Value item = keys_value(&items->values, pair.value);
        Buffer *out = start_part(spill, pair.group, spill->aggregate + 1);
        append_identity(out, item, KIND_STRING);
        start_item(spill, out, pair.count);
        value_encode(out, &item);
        added = sorter_end_record(&spill->grouping->parts, spill->lane, error);
    }
    group_items_clear_pairs(items);
    return added;
}

/* Samples are counted first, since each pair of group and value costs a record. */
static bool count_samples(Spill *spill, Evaluator *evaluator) {
    GroupItems *items = &spill->table->columns[spill->aggregate].items;
    size_t room = spill->grouping->budget / spill->grouping->table_count / 4;
    Step step;
    while ((step = group_items_count_samples(items, evaluator)) == STEP_OK)
        if (group_items_pair_memory(items) > room && !spill_pairs(spill, evaluator->error))
            return false;
    return step == STEP_END;
}

bool grouping_spill(Grouping *grouping, unsigned worker, Evaluator *evaluator) {
    GroupTable *table = &grouping->tables[worker];
    Spill spill = {grouping, &grouping->parts.lanes[worker], table, EVALUATOR_ARRAY(evaluator, Value, table->key_count),
                   0};
    bool spilled = spill.keys && spill_states(&spill, evaluator);
    for (; spilled && spill.aggregate < table->aggregate_count; spill.aggregate++)
        spilled = count_samples(&spill, evaluator) && spill_pairs(&spill, evaluator->error) &&
                  item_log_give(&table->columns[spill.aggregate].items.log, table->count, spill_logged, &spill,
                                evaluator->error);
    group_table_clear(table);
    return spilled;
}

static bool keep_within_budget(Grouping *grouping, unsigned worker, Evaluator *evaluator) {
    return group_table_memory(&grouping->tables[worker]) <= grouping->budget / grouping->table_count ||
           grouping_spill(grouping, worker, evaluator);
}

bool grouping_add_rows(Grouping *grouping, unsigned worker, Evaluator *evaluator, const Vector *keys, uint64_t order) {
    return group_table_add_rows(&grouping->tables[worker], evaluator, keys, order) &&
           keep_within_budget(grouping, worker, evaluator);
}

bool grouping_add_parts(Grouping *grouping, unsigned worker, Evaluator *evaluator, const Vector *columns,
                        uint64_t order) {
    GroupTable *table = &grouping->tables[worker];
    Selection rows = evaluator->batch->selection;
    Value *values = EVALUATOR_ARRAY(evaluator, Value, table->key_count + PART_COLUMNS);
    for (uint32_t i = 0, group; values && i < rows.count; i++) {
        for (uint32_t k = 0; k < table->key_count + PART_COLUMNS; k++)
            values[k] = vector_get(&columns[k], rows.rows[i]);
        const Value *part = &values[table->key_count], *bytes = part + 1;
        if (part->kind != KIND_LONG || bytes->kind != KIND_BYTES)
            return error_set(evaluator->error, "a partial result is damaged");
        if (!group_table_find(table, values, &group, evaluator->error) ||
            !group_table_merge(table, group, (uint64_t)part->integer, bytes->text,
                               (Folding){.evaluator = evaluator, .order = order + rows.rows[i], .portable = true}))
            return false;
    }
    return values && keep_within_budget(grouping, worker, evaluator);
}

typedef struct {
    Grouping *grouping;
    uint32_t aggregate;
    _Atomic bool has_misfits;
} Listing;

static GroupItems *items_of(const Listing *listing, size_t table) {
    return &listing->grouping->tables[table].columns[listing->aggregate].items;
}

static bool list_table(void *context, size_t table, unsigned worker, Error *error) {
    (void)worker;
    Step step = group_items_list(items_of(context, table), error);
    if (step == STEP_END)
        ((Listing *)context)->has_misfits = true;
    return step != STEP_FAILED;
}

/* Turns all of a quantile's items into samples of one kind. STEP_END: they do not fit. */
static Step list_items(Grouping *grouping, uint32_t aggregate, Error *error) {
    Listing listing = {grouping, aggregate, false};
    Samples finest = {0};
    size_t size = 0;
    for (unsigned i = 0; i < grouping->table_count; i++)
        size += group_items_memory(items_of(&listing, i));
    if (!pool_for_each(list_table, grouping->table_count, &listing, size > MIB ? grouping->table_count : 1, error))
        return STEP_FAILED;
    bool fits = !listing.has_misfits;
    for (unsigned i = 0; fits && i < grouping->table_count; i++)
        fits = samples_match(&finest, &items_of(&listing, i)->samples);
    for (unsigned i = 0; fits && i < grouping->table_count; i++)
        fits = samples_match(&items_of(&listing, i)->samples, &finest);
    return fits ? STEP_OK : STEP_END;
}

/* STEP_END: the groups must go through the sorter. */
static Step prepare_tables(Grouping *grouping, const GroupOutput *output, Error *error) {
    const GroupTable *model = grouping->tables;
    Step step = output->partial || output->before || !sorter_is_empty(&grouping->parts) ? STEP_END : STEP_OK;
    for (uint32_t i = 0; i < model->aggregate_count; i++)
        step = model->aggregates[i]->is_distinct && model->aggregates[i]->aggregate->items == ITEMS_IN_ORDER ? STEP_END
                                                                                                             : step;
    for (uint32_t i = 0; step == STEP_OK && i < model->aggregate_count; i++)
        if (model->aggregates[i]->aggregate->items == ITEMS_COUNTED)
            step = list_items(grouping, i, error);
    for (GroupTable *table = grouping->tables; table < grouping->tables + grouping->table_count; table++)
        for (uint32_t i = 0; step == STEP_OK && i < model->aggregate_count; i++)
            step = step_from(group_items_end_run(&table->columns[i].items, error));
    return step;
}

bool grouping_finish(Grouping *grouping, const GroupOutput *output, Error *error) {
    Step step = prepare_tables(grouping, output, error);
    return step != STEP_FAILED && (step == STEP_OK ? finish_tables : finish_parts)(grouping, output, error);
}
