/* From the threads' tables, or from the sorted parts, to batches of finished groups. */
#include "base/pool.h"
#include "colscan/grouping.h"
#include "tuple/order.h"

#include <stdlib.h>

enum { BATCH_TEXT = 1024 * 1024 };

typedef struct {
    Grouping *grouping;
    Evaluator *evaluator;
    const GroupOutput *output;
    uint32_t key_count, width, rows, most_rows;
    Value *values; /* by column, then by row */
    Value *keys;   /* of the group in hand */
    size_t text_size;
    bool ordered, satisfied;

    /* While parts pass. */
    GroupTable single; /* the states of the group in hand */
    Buffer key, key_texts, item_text, bytes;
    bool has_part, stays;
    uint64_t part, item_count;
    Value item;
} Finisher;

static bool make_vectors(const Finisher *finisher, Vector *columns, uint32_t count, uint32_t rows) {
    bool made = true;
    for (uint32_t i = 0; made && i < count; i++)
        made = vector_from_values(&columns[i], finisher->values + (size_t)i * finisher->most_rows, selection_all(rows),
                                  finisher->evaluator->arena);
    return evaluator_check(finisher->evaluator, made);
}

static bool flush_rows(Finisher *finisher) {
    Evaluator *evaluator = finisher->evaluator;
    Vector *columns = EVALUATOR_ARRAY(evaluator, Vector, finisher->width);
    bool made = columns && make_vectors(finisher, columns, finisher->width, finisher->rows);
    Step step = made && finisher->rows ? finisher->output->take(finisher->output->context, columns, finisher->rows,
                                                                finisher->ordered, evaluator->error)
                                       : step_from(made);
    finisher->satisfied = step == STEP_END;
    finisher->text_size = finisher->rows = 0;
    arena_reset(evaluator->arena);
    return step != STEP_FAILED;
}

static bool put_value(Finisher *finisher, uint32_t column, Value value, const Field *type) {
    if (type && (value.kind != type->kind || value.scale != type->scale))
        value_conform(&value, type);
    if (value_has_text(&value)) {
        value.text.data = arena_copy(finisher->evaluator->arena, value.text.data, value.text.size);
        finisher->text_size += value.text.size;
    }
    finisher->values[(size_t)column * finisher->most_rows + finisher->rows] = value;
    return evaluator_check(finisher->evaluator, !value_has_text(&value) || value.text.data);
}

static bool end_row(Finisher *finisher) {
    for (uint32_t k = 0; k < finisher->key_count; k++)
        if (!put_value(finisher, k, finisher->keys[k], &finisher->output->types[k]))
            return false;
    return (++finisher->rows < finisher->most_rows && finisher->text_size < BATCH_TEXT) || flush_rows(finisher);
}

static bool put_results(Finisher *finisher, GroupTable *table, uint32_t group) {
    for (uint32_t i = 0, column = finisher->key_count; i < table->aggregate_count; i++, column++) {
        Folding folding = {.evaluator = finisher->evaluator, .expr = table->aggregates[i], .heap = &table->heap};
        Value result = {0};
        if (!folding.expr->aggregate->finish(&folding, group_table_state(table, i, group), &result) ||
            !put_value(finisher, column, result, &finisher->output->types[column]))
            return false;
    }
    return end_row(finisher);
}

/* Looks up a batch of the table's keys at once, and fetches the states ahead, since each is a cache miss. */
static bool merge_groups(Finisher *finisher, GroupTable *all, const GroupTable *table, uint32_t first, uint32_t count,
                         uint32_t *places) {
    enum { LOOK_AHEAD = 8 };
    Evaluator *evaluator = finisher->evaluator;
    Folding folding = {.evaluator = evaluator};
    Vector *keys = EVALUATOR_ARRAY(evaluator, Vector, finisher->key_count);
    for (uint32_t row = 0; row < count; row++) {
        group_table_keys(table, first + row, finisher->keys);
        for (uint32_t k = 0; k < finisher->key_count; k++)
            finisher->values[(size_t)k * finisher->most_rows + row] = finisher->keys[k];
    }
    const uint32_t *same = keys && make_vectors(finisher, keys, finisher->key_count, count)
                               ? group_table_find_all(all, evaluator, keys, selection_all(count))
                               : NULL;
    for (uint32_t row = 0; same && row < count; row++) {
        for (uint32_t i = 0;
             row + LOOK_AHEAD < count && same[row + LOOK_AHEAD] != KEY_UNKNOWN && i < all->aggregate_count; i++)
            prefetch_state(group_table_state(all, i, same[row + LOOK_AHEAD]),
                           all->aggregates[i]->aggregate->state_size);
        places[first + row] = same[row];
        if (same[row] == KEY_UNKNOWN)
            continue;
        finisher->bytes.size = 0;
        group_table_save(table, first + row, folding, &finisher->bytes);
        if (!buffer_check(&finisher->bytes, evaluator->error) ||
            !group_table_merge(all, same[row], 0, buffer_slice(&finisher->bytes), folding))
            return false;
    }
    arena_reset(evaluator->arena);
    return same;
}

/* With `places`, only the groups that are nowhere else. */
static bool put_groups(Finisher *finisher, GroupTable *table, const uint32_t *places) {
    for (uint32_t group = 0; group < table->count && !finisher->satisfied; group++) {
        if (places && places[group] != KEY_UNKNOWN)
            continue;
        group_table_keys(table, group, finisher->keys);
        if (!put_results(finisher, table, group))
            return false;
    }
    return true;
}

/* The last table's own groups are finished where they are, which costs less than moving them. */
static bool merge_table(Finisher *finisher, GroupTable *all, GroupTable *table, bool is_last) {
    uint32_t *places = calloc(table->count + 1, sizeof *places);
    bool merged = evaluator_check(finisher->evaluator, places);
    if (is_last)
        group_table_freeze(all, table);
    for (uint32_t first = 0; merged && first < table->count; first += finisher->most_rows)
        merged = merge_groups(finisher, all, table, first, MIN(table->count - first, finisher->most_rows), places);
    merged = merged && group_table_merge_distinct(all, table, places, finisher->evaluator) &&
             put_groups(finisher, table, places);
    free(places);
    group_table_clear(table);
    return merged;
}

static bool finish_tables(Finisher *finisher) {
    Grouping *grouping = finisher->grouping;
    GroupTable *all = &grouping->tables[0];
    for (unsigned i = 1; i < grouping->table_count; i++)
        all = group_table_memory(&grouping->tables[i]) > group_table_memory(all) ? &grouping->tables[i] : all;
    finisher->ordered = !finisher->key_count;
    bool finished = true;
    for (unsigned i = 0, left = grouping->table_count - 1; finished && left; i++)
        if (&grouping->tables[i] != all)
            finished = merge_table(finisher, all, &grouping->tables[i], !--left);
    finished = finished && group_table_add_distinct(all, finisher->evaluator) && put_groups(finisher, all, NULL);
    group_table_clear(all);
    return finished;
}

static bool put_part(Finisher *finisher) {
    return buffer_check(&finisher->bytes, finisher->evaluator->error) &&
           put_value(finisher, finisher->key_count, value_long((int64_t)finisher->part), NULL) &&
           put_value(finisher, finisher->key_count + 1, value_text(KIND_BYTES, buffer_slice(&finisher->bytes)), NULL) &&
           end_row(finisher);
}

static bool take_item(Finisher *finisher, Value item) {
    GroupTable *single = &finisher->single;
    uint32_t index = (uint32_t)finisher->part - 1;
    Folding folding = {.evaluator = finisher->evaluator, .expr = single->aggregates[index], .heap = &single->heap};
    if (finisher->output->partial) {
        finisher->bytes.size = 0;
        buffer_append_varint(&finisher->bytes, finisher->item_count);
        value_encode(&finisher->bytes, &item);
        return put_part(finisher);
    }
    void *state = group_table_state(single, index, 0);
    return folding.expr->variant ? folding.expr->aggregate->add(&folding, state, &item)
                                 : folding.expr->aggregate->take_item(&folding, state, &item, finisher->item_count);
}

static bool end_item(Finisher *finisher) {
    if (!aggregate_items_are_ordered(finisher->single.aggregates[finisher->part - 1]))
        return take_item(finisher, finisher->item);
    bool taken = true;
    for (Cursor values = cursor_over(slice_from(finisher->item.text, 8));
         taken && cursor_left(&values) && !finisher->satisfied;)
        taken = take_item(finisher, value_decode(&values));
    return taken;
}

/* Ends the run of records that had the same key. */
static bool end_part(Finisher *finisher) {
    if (!finisher->has_part || finisher->stays || (!finisher->part && !finisher->output->partial))
        return true;
    if (finisher->part)
        return end_item(finisher);
    finisher->bytes.size = 0;
    group_table_save(&finisher->single, 0, (Folding){.evaluator = finisher->evaluator, .portable = true},
                     &finisher->bytes);
    return put_part(finisher);
}

static bool end_group(Finisher *finisher) {
    GroupTable *single = &finisher->single;
    bool ended =
        !finisher->has_part || finisher->stays || finisher->output->partial || put_results(finisher, single, 0);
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

static bool take_record(Finisher *finisher, Record record) {
    Evaluator *evaluator = finisher->evaluator;
    Cursor payload = cursor_over(record.payload);
    uint64_t part = (uint64_t)cursor_varint(&payload);
    bool is_first = !finisher->has_part || !slice_equal(record.key, buffer_slice(&finisher->key));
    if (is_first) {
        if (!end_part(finisher) || (!part && !end_group(finisher)))
            return false;
        finisher->has_part = true;
        finisher->part = part;
        finisher->key.size = finisher->item_count = 0;
        buffer_append_slice(&finisher->key, record.key);
    }
    if (!part)
        take_values(&payload, is_first, finisher->keys, finisher->key_count, &finisher->key_texts);
    if (!part && finisher->output->before)
        finisher->stays = finisher->keys[0].kind &&
                          order_compare(&finisher->keys[0], finisher->output->before, &evaluator->keys) >= 0;
    if (!evaluator_check(evaluator, !finisher->key.failed && !finisher->key_texts.failed))
        return false;
    if (part && !finisher->stays) {
        finisher->item_count += (uint64_t)cursor_varint(&payload);
        take_values(&payload, is_first, &finisher->item, 1, &finisher->item_text);
        return buffer_check(&finisher->item_text, evaluator->error);
    }
    GroupTable *table = finisher->stays ? &finisher->grouping->tables[0] : &finisher->single;
    uint32_t group = 0;
    return (!finisher->stays || group_table_find(table, finisher->keys, &group, evaluator->error)) &&
           group_table_merge(table, group, part, slice_between(payload.at, payload.end),
                             (Folding){.evaluator = evaluator});
}

static Step next_table(void *context, void *job, Error *error) {
    (void)error;
    return ((PoolJob *)job)->sequence < ((Grouping *)context)->table_count ? STEP_OK : STEP_END;
}

static bool spill_table(void *context, void *job, Error *error) {
    Arena arena = {0};
    bool spilled =
        grouping_spill(context, (unsigned)((PoolJob *)job)->sequence, &(Evaluator){.arena = &arena, .error = error});
    arena_free(&arena);
    return spilled;
}

static bool finish_parts(Finisher *finisher) {
    static const PoolSteps steps = {.job_size = sizeof(PoolJob), .produce = next_table, .work = spill_table};
    Grouping *grouping = finisher->grouping;
    const GroupTable *model = &grouping->tables[0];
    Error *error = finisher->evaluator->error;
    finisher->ordered = true;
    for (uint32_t k = 0; k < finisher->key_count; k++)
        finisher->ordered &= finisher->output->types[k].kind != KIND_ANY &&
                             finisher->output->types[k].kind == grouping->key_types[k].kind;
    if (!pool_run(&steps, grouping, grouping->table_count, error) || !sorter_finish(&grouping->parts, error) ||
        !group_table_open(&finisher->single, 0, model->aggregates, model->aggregate_count, 0, error) ||
        !group_table_find(&finisher->single, NULL, &(uint32_t){0}, error))
        return false;
    Step step = STEP_OK;
    for (const uint8_t *stored; step == STEP_OK && !finisher->satisfied;) {
        step = sorter_next(&grouping->parts, &stored, error);
        if (step == STEP_OK)
            step = step_from(take_record(finisher, record_at(stored)));
    }
    if (step == STEP_FAILED || (!finisher->satisfied && !(end_part(finisher) && end_group(finisher))))
        return false;
    sorter_close(&grouping->parts);
    return sorter_open(&grouping->parts, grouping->table_count, grouping->budget, UINT64_MAX, error);
}

static bool needs_parts(const Grouping *grouping, const GroupOutput *output) {
    bool needed = output->partial || output->before;
    for (uint32_t i = 0; i < grouping->tables[0].aggregate_count; i++)
        needed |= grouping->tables[0].aggregates[i]->aggregate->items != ITEMS_NONE;
    for (unsigned i = 0; i < grouping->table_count; i++)
        needed |= grouping->parts.lanes[i].bytes || grouping->parts.lanes[i].file >= 0;
    return needed;
}

bool grouping_finish(Grouping *grouping, Evaluator *evaluator, const GroupOutput *output) {
    const GroupTable *model = &grouping->tables[0];
    Finisher finisher = {grouping, evaluator, output, model->key_count,
                         .width = model->key_count + (output->partial ? 2 : model->aggregate_count)};
    finisher.most_rows = MIN(batch_row_limit(finisher.width), 1024U);
    finisher.values = calloc(((size_t)finisher.most_rows + 1) * finisher.width + 1, sizeof(Value));
    bool finished = evaluator_check(evaluator, finisher.values);
    if (finished) {
        finisher.keys = finisher.values + (size_t)finisher.most_rows * finisher.width;
        finished = (needs_parts(grouping, output) ? finish_parts(&finisher) : finish_tables(&finisher)) &&
                   (finisher.satisfied || flush_rows(&finisher));
    }
    group_table_close(&finisher.single);
    buffer_free(&finisher.key);
    buffer_free(&finisher.key_texts);
    buffer_free(&finisher.item_text);
    buffer_free(&finisher.bytes);
    free(finisher.values);
    return finished;
}
