#include "colscan/passage.h"

#include "tuple/order.h"

static bool put_part(Passage *passage) {
    return buffer_check(&passage->bytes, passage->finisher.evaluator.error) &&
           finisher_put_part(&passage->finisher, passage->part, buffer_slice(&passage->bytes));
}

static bool put_item(Passage *passage, Value item, uint64_t count) {
    passage->bytes.size = 0;
    buffer_append_varint(&passage->bytes, count);
    value_encode(&passage->bytes, &item);
    return put_part(passage);
}

/* A partial result has a part for each. */
static bool put_ordered_items(Passage *passage, Slice values) {
    bool put = true;
    for (Cursor rest = cursor_over(values); put && cursor_left(&rest) && !passage->finisher.is_satisfied;)
        put = put_item(passage, value_decode(&rest), 1);
    return put;
}

static bool end_item(Passage *passage) {
    GroupTable *single = &passage->single;
    const uint32_t index = (uint32_t)passage->part - 1;
    const Expr *expr = single->aggregates[index];
    const bool partial = passage->finisher.output->partial;
    Folding folding = {.evaluator = &passage->finisher.evaluator, .expr = expr, .heap = &single->heap};
    void *state = group_table_state(single, index, 0);
    Value item = passage->item;
    if (aggregate_items_are_ordered(expr)) {
        Slice values = slice_from(item.text, ITEM_ORDER_SIZE);
        if (partial)
            return put_ordered_items(passage, values);
        uint8_t *room = expr->aggregate->extend(&folding, state, values.size);
        return room && memcpy(room, values.data, values.size);
    }
    if (partial)
        return put_item(passage, item, expr->is_distinct ? 1 : passage->item_count);
    return expr->is_distinct ? expr->aggregate->add(&folding, state, &item)
                             : expr->aggregate->take_item(&folding, state, &item, passage->item_count);
}

/* Ends the run of records that had the same key. */
static bool end_part(Passage *passage) {
    if (!passage->has_part || passage->stays)
        return true;
    if (passage->part)
        return end_item(passage);
    if (!passage->finisher.output->partial)
        return true;
    passage->bytes.size = 0;
    group_table_save(&passage->single, 0, (Folding){.evaluator = &passage->finisher.evaluator, .portable = true},
                     &passage->bytes);
    return put_part(passage);
}

static bool end_group(Passage *passage) {
    GroupTable *single = &passage->single;
    bool ended = !passage->has_part || passage->stays || passage->finisher.output->partial ||
                 finisher_put_results(&passage->finisher, single, 0);
    for (uint32_t i = 0; i < single->aggregate_count; i++)
        memset(group_table_state(single, i, 0), 0, single->columns[i].states.size);
    arena_reset(&single->heap);
    return ended;
}

/* Copies `count` tagged values. In a run's later records, only a text's kind can be new. */
static void take_values(Cursor *payload, bool is_first, Value *values, uint32_t count, Buffer *texts) {
    Cursor copy = *payload;
    if (is_first) {
        texts->size = 0;
        buffer_append_slice(texts, slice_between(payload->at, payload->end));
        copy = cursor_over(buffer_slice(texts));
    }
    for (uint32_t i = 0; i < count; i++) {
        Value value = value_decode(&copy);
        if (is_first)
            values[i] = value;
        else if (kind_is_text(value.kind))
            values[i].kind = MAX(values[i].kind, value.kind);
    }
    payload->at = payload->end - cursor_left(&copy);
}

static bool window_is_open(Finisher *finisher) {
    const Value *window = &finisher->keys[0], *before = finisher->output->before;
    return before && window->kind != KIND_NULL && order_compare(window, before, &finisher->evaluator.keys) >= 0;
}

static bool take_record(Passage *passage, Record record) {
    Evaluator *evaluator = &passage->finisher.evaluator;
    Cursor payload = cursor_over(record.payload);
    uint64_t part = (uint64_t)cursor_varint(&payload);
    bool is_first = !passage->has_part || !slice_equal(record.key, buffer_slice(&passage->key));
    if (is_first) {
        if (!end_part(passage) || (!part && !end_group(passage)))
            return false;
        passage->has_part = true;
        passage->part = part;
        passage->key.size = passage->item_count = 0;
        buffer_append_slice(&passage->key, record.key);
    }
    if (!part) {
        take_values(&payload, is_first, passage->finisher.keys, passage->finisher.key_count, &passage->key_texts);
        passage->stays = window_is_open(&passage->finisher);
    }
    if (!evaluator_check(evaluator, !passage->key.failed && !passage->key_texts.failed))
        return false;
    if (part && !passage->stays) {
        passage->item_count += (uint64_t)cursor_varint(&payload);
        take_values(&payload, is_first, &passage->item, 1, &passage->item_text);
        return buffer_check(&passage->item_text, evaluator->error);
    }
    GroupTable *table = passage->stays ? &passage->grouping->tables[0] : &passage->single;
    uint32_t group = 0;
    return (!passage->stays || group_table_find(table, passage->finisher.keys, &group, evaluator->error)) &&
           group_table_merge(table, group, part, slice_between(payload.at, payload.end),
                             (Folding){.evaluator = evaluator});
}

bool passage_take(Passage *passage, Slice records, bool ends_group, Error *error) {
    Finisher *finisher = &passage->finisher;
    finisher->evaluator.error = error;
    for (; records.size && !finisher->is_satisfied; records = slice_from(records, record_size(records.data)))
        if (!take_record(passage, record_at(records.data)))
            return false;
    if (!ends_group || finisher->is_satisfied)
        return true;
    bool ended = end_part(passage) && end_group(passage);
    passage->has_part = false;
    return ended;
}

bool passage_open(Passage *passage, Grouping *grouping, const GroupOutput *output, Error *error) {
    const GroupTable *model = grouping->tables;
    Finisher *finisher = &passage->finisher;
    *passage = (Passage){.grouping = grouping};
    if (!finisher_open(finisher, model, output, 0, error))
        return false;
    finisher->is_ordered = true;
    for (uint32_t k = 0; k < finisher->key_count; k++)
        finisher->is_ordered &=
            output->types[k].kind != KIND_ANY && output->types[k].kind == grouping->key_types[k].kind;
    return group_table_open(&passage->single, 0, model->aggregates, model->aggregate_count, 0, error) &&
           group_table_find(&passage->single, NULL, &(uint32_t){0}, error);
}

void passage_close(Passage *passage) {
    finisher_close(&passage->finisher);
    group_table_close(&passage->single);
    buffer_free(&passage->key);
    buffer_free(&passage->key_texts);
    buffer_free(&passage->item_text);
    buffer_free(&passage->bytes);
}
