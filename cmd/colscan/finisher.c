#include "colscan/finisher.h"

#include <stdlib.h>

enum { BATCH_TEXT = 1024 * 1024, BATCH_ROWS = 1024 };

bool finisher_open(Finisher *finisher, const GroupTable *model, const GroupOutput *output, unsigned worker,
                   Error *error) {
    uint32_t width = model->key_count + (output->partial ? PART_COLUMNS : model->aggregate_count);
    *finisher = (Finisher){
        .output = output,
        .worker = worker,
        .evaluator = {.program = output->program,
                      .binding = output->binding,
                      .arena = &finisher->arena,
                      .error = error},
        .key_count = model->key_count,
        .width = width,
        .most_rows = MIN(batch_row_limit(width), (uint32_t)BATCH_ROWS),
    };
    /* The extra row is for the keys in hand. */
    finisher->values = calloc(((size_t)finisher->most_rows + 1) * width + 1, sizeof(Value));
    if (!finisher->values)
        return error_memory(error);
    finisher->keys = finisher->values + (size_t)finisher->most_rows * width;
    return true;
}

void finisher_close(Finisher *finisher) {
    evaluator_free(&finisher->evaluator);
    arena_free(&finisher->arena);
    free(finisher->values);
}

bool finisher_flush(Finisher *finisher) {
    if (!finisher->rows || finisher->is_satisfied)
        return true;
    const GroupOutput *output = finisher->output;
    Evaluator *evaluator = &finisher->evaluator;
    Batch groups;
    if (finisher->job && !pool_wait_turn(finisher->job, evaluator->error))
        return false;
    if (!batch_from_values(&groups, &(Schema){.count = finisher->width}, finisher->values, finisher->most_rows,
                           finisher->rows, &finisher->arena))
        return error_memory(evaluator->error);
    evaluator->slots = groups.columns;
    evaluator->batch = &(Batch){.rows = groups.rows, .selection = groups.selection};
    Step step = output->take(output->context, finisher->worker, evaluator, finisher->is_ordered);
    evaluator->batch = NULL;
    finisher->is_satisfied = step == STEP_END;
    finisher->text_size = finisher->rows = 0;
    arena_reset(&finisher->arena);
    return step != STEP_FAILED;
}

static inline bool put_value(Finisher *finisher, uint32_t column, const Value *given, const Field *type) {
    Value *value = &finisher->values[(size_t)column * finisher->most_rows + finisher->rows];
    *value = value_copy(given);
    if (type && (value->kind != type->kind || value->scale != type->scale))
        value_conform(value, type);
    if (!value_has_text(value))
        return true;
    finisher->text_size += value->text.size;
    if (finisher->borrows && value->text.size)
        return true;
    value->text.data = arena_copy(&finisher->arena, value->text.data, value->text.size);
    return evaluator_check(&finisher->evaluator, value->text.data);
}

static bool end_row(Finisher *finisher) {
    for (uint32_t k = 0; k < finisher->key_count; k++)
        if (!put_value(finisher, k, &finisher->keys[k], &finisher->output->types[k]))
            return false;
    finisher->rows++;
    bool is_full = finisher->rows == finisher->most_rows || finisher->text_size >= BATCH_TEXT;
    return !is_full || finisher_flush(finisher);
}

bool finisher_put_results(Finisher *finisher, const GroupTable *table, uint32_t group) {
    for (uint32_t i = 0, column = finisher->key_count; i < table->aggregate_count; i++, column++) {
        Folding folding = {.evaluator = &finisher->evaluator, .expr = table->aggregates[i], .heap = &finisher->arena};
        Value result = {0};
        if (!folding.expr->aggregate->finish(&folding, group_table_state(table, i, group), &result) ||
            !put_value(finisher, column, &result, &finisher->output->types[column]))
            return false;
    }
    return end_row(finisher);
}

bool finisher_put_part(Finisher *finisher, uint64_t part, Slice bytes) {
    Value values[] = {value_long((int64_t)part), value_text(KIND_BYTES, bytes)};
    return put_value(finisher, finisher->key_count, &values[0], NULL) &&
           put_value(finisher, finisher->key_count + 1, &values[1], NULL) && end_row(finisher);
}
