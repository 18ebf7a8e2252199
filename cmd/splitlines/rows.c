#include "splitlines/rows.h"

#include "base/scan.h"
#include "base/text.h"
#include "splitlines/format.h"
#include "splitlines/nested.h"
#include "splitlines/times.h"

static bool convert_nested(Parser *parser, const Field *type, Value *value) {
    const Zone *zone = parser->input->settings->tool.zone;
    Buffer tagged = {0};
    bool fits = kind_is_text(value->kind) && (parser->input->format == &format_pig
                                                  ? nested_from_pig(value->text, type, zone, &tagged)
                                                  : nested_from_json(value->text, type, zone, &tagged, parser->arena));
    const uint8_t *copy = fits && !tagged.failed ? arena_copy(parser->arena, tagged.data, tagged.size) : NULL;
    if (copy)
        *value = value_decode(&(Cursor){copy, copy + tagged.size, false});
    buffer_free(&tagged);
    return copy;
}

/* `times` is NULL except for the time column. */
static bool convert_value(Parser *parser, const Field *type, TimeReader *times, Value *value) {
    const Zone *zone = parser->input->settings->tool.zone;
    int64_t plain;
    unsigned scale;
    if (value->kind == KIND_NULL || type->kind == KIND_ANY || (value->kind == type->kind && !type->precision))
        return true;
    if (kind_is_nested(type->kind))
        return convert_nested(parser, type, value);
    if (times && type->kind == KIND_TIMESTAMP && kind_is_text(value->kind))
        return times_read(times, value->text, value);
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

static void reject_value(Parser *parser, uint32_t row, const Field *type, uint32_t column, Value value) {
    Buffer text = {0}, name = {0};
    if (parser->explains) {
        value_append_text(&text, &value, &(TextContext){0});
        type_append_name(&name, type);
    }
    parser_reject_because(parser, row,
                          type->kind == KIND_TIMESTAMP ? "column '%s': '%s' is not of type %s; see --time-format"
                                                       : "column '%s': '%s' is not of type %s",
                          text_excerpt(parser->plan->inputs->fields[column].name).text,
                          text_excerpt(buffer_slice(&text)).text, buffer_string(&name));
    buffer_free(&text);
    buffer_free(&name);
}

static bool convert_field(Parser *parser, const Field *type, uint32_t column, Vector *field, Error *error) {
    TimeReader times = {.input = parser->input};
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
        if (!convert_value(parser, type, column == parser->plan->time_column ? &times : NULL, &values[i])) {
            reject_value(parser, selection.rows[i], type, column, vector_get(field, selection.rows[i]));
            values[i] = (Value){0};
        }
    }
    return vector_from_values(field, values, selection, parser->arena) || error_memory(error);
}

bool rows_convert(Parser *parser, const PlanView *plan, Error *error) {
    const Settings *settings = parser->input->settings;
    bool declares = settings->schema || settings->time || settings->time_format;
    for (uint32_t i = 0; declares && i < parser->field_count; i++) {
        const Field *type = plan->uses[parser_place(parser, i)].declared;
        if (type && !convert_field(parser, type, parser_place(parser, i), &parser->fields[i], error))
            return false;
    }
    return !declares || parser_drop_faults(parser, error);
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
        values[i] = (parser->faults[row] != NULL) == bad_ones ? (Value){.absent = parser->input->schema.open}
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
