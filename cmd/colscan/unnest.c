#include "colscan/unnest.h"

bool unnest_start(Unnester *unnester, Evaluator *evaluator, const Expr *lists) {
    *unnester = (Unnester){.evaluator = evaluator, .parent = evaluator->batch, .expr = lists};
    return evaluate(evaluator, lists, evaluator->batch->selection, &unnester->lists);
}

/* Each row repeats its parent's value, which is what a dictionary expresses. */
static bool load_column(Batch *batch, uint32_t place, Error *error) {
    Unnester *unnester = batch->loader;
    Batch *parent = unnester->parent;
    if (parent->columns[place].layout == LAYOUT_OMITTED && !parent->load(parent, place, error))
        return false;
    Vector column = parent->columns[place];
    bool coded = column.layout == LAYOUT_CODES;
    uint32_t *codes = ARENA_ARRAY(&unnester->arena, uint32_t, batch->rows);
    uint8_t *nulls = arena_allocate(&unnester->arena, batch->rows);
    Dictionary entries = {.values = column, .count = parent->rows};
    if (!codes || !nulls)
        return error_memory(error);
    for (uint32_t row = 0; row < batch->rows; row++) {
        codes[row] = coded ? column.codes[unnester->parents[row]] : unnester->parents[row];
        nulls[row] = column.nulls ? column.nulls[unnester->parents[row]] : 0;
    }
    Vector *result = &batch->columns[place];
    *result = (Vector){.layout = column.layout == LAYOUT_NULL ? LAYOUT_NULL : LAYOUT_CODES,
                       .nulls = column.nulls ? nulls : NULL,
                       .codes = codes,
                       .dictionary = coded ? column.dictionary : &entries};
    return coded || vector_flatten(result, selection_all(batch->rows), &unnester->arena) || error_memory(error);
}

static Step next_item(Unnester *unnester, Value *item) {
    Selection rows = unnester->parent->selection;
    for (;; unnester->next++) {
        Step step = unnester->inside ? list_next(unnester->evaluator, &unnester->items, item) : STEP_END;
        if (step != STEP_END || unnester->next == rows.count)
            return step;
        Value list = vector_get(&unnester->lists, rows.rows[unnester->next]);
        unnester->inside = list.kind != KIND_NULL;
        if (unnester->inside && !list_items(unnester->evaluator, unnester->expr, &list, &unnester->items))
            return STEP_FAILED;
    }
}

Step unnest_next(Unnester *unnester, Batch *batch, Vector *items) {
    const Batch *parent = unnester->parent;
    const uint32_t width = parent->schema->count + unnester->evaluator->fields.count;
    uint32_t most = batch_row_limit(parent->schema->count), rows = 0;
    arena_reset(&unnester->arena);
    Value *values = ARENA_ARRAY(&unnester->arena, Value, most);
    Vector *columns = ARENA_ARRAY(&unnester->arena, Vector, width);
    unnester->parents = ARENA_ARRAY(&unnester->arena, uint32_t, most);
    Step step = step_from(evaluator_check(unnester->evaluator, values && columns && unnester->parents));
    while (step == STEP_OK && rows < most && (step = next_item(unnester, &values[rows])) == STEP_OK)
        unnester->parents[rows++] = parent->selection.rows[unnester->next - 1];
    if (step == STEP_FAILED || !rows)
        return step;
    for (uint32_t i = 0; i < width; i++)
        columns[i] = (Vector){.layout = LAYOUT_OMITTED};
    *batch = (Batch){parent->schema, columns, rows, selection_all(rows), load_column, unnester};
    return step_from(
        evaluator_check(unnester->evaluator, vector_from_values(items, values, batch->selection, &unnester->arena)));
}

void unnest_free(Unnester *unnester) { arena_free(&unnester->arena); }
