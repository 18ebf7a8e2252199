#include "splitlines/rows.h"

#include "base/scan.h"
#include "base/text.h"

static bool is_read(const PlanView *plan, uint32_t output) {
    return output != NO_COLUMN && !(plan->unread && plan->unread[output]);
}

bool rows_choose_fields(Parser *parser, const PlanView *plan, Error *error) {
    const Input *input = parser->input;
    bool *wanted = ARENA_ARRAY(parser->arena, bool, input->schema.count);
    /* A declared type is checked even in a column that is dropped, so that -c never changes the rows. */
    for (uint32_t i = 0; wanted && i < input->schema.count; i++)
        wanted[i] = plan->uses[input->places[i]].declared || is_read(plan, plan->uses[input->places[i]].output);
    parser->wanted = wanted;
    return wanted || error_memory(error);
}

static bool convert_value(Parser *parser, const Field *type, Value *value) {
    const Zone *zone = parser->input->settings->tool.zone;
    int64_t plain;
    unsigned scale;
    if (value->kind == KIND_NULL || (value->kind == type->kind && !type->precision))
        return true;
    if (kind_is_text(value->kind) && (type->kind == KIND_LONG || type->kind == KIND_DOUBLE) &&
        number_parse_plain(value->text.data, value->text.size, &plain, &scale) && plain &&
        (!scale || type->kind == KIND_DOUBLE)) {
        *value = type->kind == KIND_LONG ? value_long(plain) : value_double(number_to_double(plain, scale));
        return true;
    }
    if (value_has_text(value))
        return value_parse(value->text, type, zone, value);
    uint8_t *room = arena_allocate(parser->arena, VALUE_TEXT_MAX);
    return room && value_parse(slice_between(room, value_put(room, value, &(TextContext){0})), type, zone, value);
}

static void reject_value(Parser *parser, uint32_t row, const Field *type, Value value) {
    Buffer text = {0}, name = {0};
    if (parser->explains) {
        value_append_text(&text, &value, &(TextContext){0});
        type_append_name(&name, type);
    }
    parser_reject_because(parser, row, "column '%s': '%s' is not of type %s", text_excerpt(type->name).text,
                          text_excerpt(buffer_slice(&text)).text, buffer_string(&name));
    buffer_free(&text);
    buffer_free(&name);
}

static bool convert_field(Parser *parser, const Field *type, Vector *field, Error *error) {
    Selection selection = parser->selection;
    if (field->layout == LAYOUT_TEXT && kind_is_text(type->kind)) {
        field->kind = type->kind;
        return true;
    }
    Value *values = ARENA_ARRAY(parser->arena, Value, selection.count);
    if (!values)
        return error_memory(error);
    for (uint32_t i = 0; i < selection.count; i++) {
        values[i] = vector_get(field, selection.rows[i]);
        if (!convert_value(parser, type, &values[i])) {
            reject_value(parser, selection.rows[i], type, vector_get(field, selection.rows[i]));
            values[i] = (Value){0};
        }
    }
    return vector_from_values(field, values, selection, parser->arena) || error_memory(error);
}

bool rows_convert(Parser *parser, const PlanView *plan, Error *error) {
    const Input *input = parser->input;
    for (uint32_t i = 0; input->settings->schema && i < input->schema.count; i++) {
        const Field *type = plan->uses[input->places[i]].declared;
        if (type && !convert_field(parser, type, &parser->fields[i], error))
            return false;
    }
    return !input->settings->schema || parser_drop_faults(parser, error);
}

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
        values[i] = (parser->faults[row] != NULL) == bad_ones ? (Value){0} : vector_get(column, row);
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
    const Input *input = parser->input;
    const Schema *output = plan->output;
    *batch = (Batch){.schema = output,
                     .columns = ARENA_ARRAY(parser->arena, Vector, output->count),
                     .rows = parser->rows,
                     .selection = parser->selection};
    keeps_bad &= parser->faults != NULL;
    bool made = batch->columns && (!keeps_bad || select_with_faults(parser, &batch->selection));
    for (uint32_t i = 0; made && i < output->count; i++) {
        batch->columns[i] = (Vector){.layout = LAYOUT_OMITTED};
        if (is_read(plan, i) && plan->origins[i] >= META_RAW)
            made = make_meta(parser, plan->origins[i], place, batch->selection, &batch->columns[i]);
    }
    for (uint32_t i = 0; made && i < input->schema.count; i++) {
        uint32_t at = plan->uses[input->places[i]].output;
        if (!is_read(plan, at))
            continue;
        batch->columns[at] = parser->fields[i];
        made = !keeps_bad || blank_rows(parser, batch->selection, true, &batch->columns[at]);
    }
    /* What is left are other inputs' columns. */
    for (uint32_t i = 0; made && i < output->count; i++)
        if (batch->columns[i].layout == LAYOUT_OMITTED && is_read(plan, i))
            batch->columns[i] = vector_null(false);
    return made || error_memory(error);
}
