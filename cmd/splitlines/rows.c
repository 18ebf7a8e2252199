#include "splitlines/rows.h"

#include "base/scan.h"

static bool make_positions(const Parser *parser, TextPlace place, bool in_lines, Vector *column) {
    int64_t *numbers = ARENA_ARRAY(parser->arena, int64_t, parser->rows);
    const uint64_t *ends = parser->marks.ends;
    size_t word = 0;
    for (uint32_t row = 0; numbers && row < parser->rows; row++) {
        size_t start = parser->records[row].start;
        if (in_lines) {
            place.line += scan_kernels()->count(ends + word, (start / 64 - word) * 64);
            word = start / 64;
        }
        numbers[row] =
            (int64_t)(in_lines ? place.line + scan_kernels()->count(ends + word, start % 64) : place.offset + start);
    }
    *column = (Vector){.layout = LAYOUT_INTEGER, .kind = KIND_LONG, .integers = numbers};
    return numbers;
}

/* Makes the column null in the bad rows, or in the sound ones. */
static bool blank_rows(const Parser *parser, Selection selection, bool bad_ones, Vector *column) {
    Value *values = ARENA_ARRAY(parser->arena, Value, selection.count);
    for (uint32_t i = 0; values && i < selection.count; i++) {
        uint32_t row = selection.rows[i];
        values[i] = (parser->faults[row] != NULL) == bad_ones ? value_null(parser->input->schema.open)
                                                              : vector_get(column, row);
    }
    return values && vector_from_values(column, values, selection, parser->arena);
}

static bool make_meta(const Parser *parser, uint32_t origin, TextPlace place, Selection selection, Vector *column) {
    Value path = value_text(KIND_STRING, slice_of(parser->input->path));
    if (origin == META_FILE)
        return vector_constant(column, &path, parser->arena);
    if (origin == META_OFFSET || origin == META_LINE)
        return make_positions(parser, place, origin == META_LINE, column);
    *column = origin == META_UNPARSED && !parser->faults ? vector_null(false) : parser_records(parser, KIND_STRING);
    return origin == META_RAW || !parser->faults || blank_rows(parser, selection, false, column);
}

static bool select_with_faults(const Parser *parser, Selection *selection) {
    uint32_t *rows = ARENA_ARRAY(parser->arena, uint32_t, parser->rows), count = 0;
    for (uint32_t row = 0, next = 0; rows && row < parser->rows; row++) {
        bool selected = next < selection->count && selection->rows[next] == row;
        next += selected;
        rows[count] = row;
        count += selected || parser->faults[row];
    }
    *selection = (Selection){rows, count};
    return rows;
}

bool rows_assemble(Parser *parser, const PlanView *plan, TextPlace place, bool keeps_bad, Batch *batch, Error *error) {
    const Schema *output = plan->output;
    *batch = (Batch){.schema = output,
                     .columns = ARENA_ARRAY(parser->arena, Vector, output->count),
                     .rows = parser->rows,
                     .selection = parser->selection};
    keeps_bad &= parser->faults != NULL;
    bool made = batch->columns && (!keeps_bad || select_with_faults(parser, &batch->selection));
    for (uint32_t i = 0; made && i < output->count; i++) {
        batch->columns[i] = (Vector){.layout = LAYOUT_OMITTED};
        if (plan_sends(plan, i) && plan->origins[i] >= META_RAW)
            made = make_meta(parser, plan->origins[i], place, batch->selection, &batch->columns[i]);
    }
    for (uint32_t i = 0; made && i < parser->field_count; i++) {
        uint32_t at = plan->uses[parser_place(parser, i)].output;
        if (!plan_sends(plan, at))
            continue;
        batch->columns[at] = parser->fields[i];
        made = !keeps_bad || blank_rows(parser, batch->selection, true, &batch->columns[at]);
    }
    /* What is left are other inputs' columns. */
    for (uint32_t i = 0; made && i < output->count; i++)
        if (batch->columns[i].layout == LAYOUT_OMITTED && plan_sends(plan, i))
            batch->columns[i] = vector_null(false);
    return made || error_memory(error);
}
