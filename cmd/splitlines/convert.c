#include "splitlines/convert.h"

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

/* The usual cases. False decides nothing; that includes zero, which may have a sign. */
static bool convert_plain_number(Kind kind, Value *value) {
    int64_t plain;
    unsigned scale;
    if ((kind != KIND_LONG && kind != KIND_DOUBLE) ||
        !number_parse_plain(value->text.data, value->text.size, &plain, &scale))
        return false;
    if (!plain || (scale && kind == KIND_LONG))
        return false;
    *value = kind == KIND_LONG ? value_long(plain) : value_double(number_to_double(plain, scale));
    return true;
}

/* `times` is NULL except for the time column. */
static bool convert_value(Parser *parser, const Field *type, TimeReader *times, Value *value) {
    const Zone *zone = parser->input->settings->tool.zone;
    if (value->kind == KIND_NULL || type->kind == KIND_ANY || (value->kind == type->kind && !type->precision))
        return true;
    if (kind_is_nested(type->kind))
        return convert_nested(parser, type, value);
    if (times && type->kind == KIND_TIMESTAMP && kind_is_text(value->kind))
        return times_read(times, value->text, value);
    if (kind_is_text(value->kind) && convert_plain_number(type->kind, value))
        return true;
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

bool convert_fields(Parser *parser, const PlanView *plan, Error *error) {
    const Settings *settings = parser->input->settings;
    bool declares = settings->schema || settings->time || settings->time_format;
    for (uint32_t i = 0; declares && i < parser->field_count; i++) {
        const Field *type = plan->uses[parser_place(parser, i)].declared;
        if (type && !convert_field(parser, type, parser_place(parser, i), &parser->fields[i], error))
            return false;
    }
    return !declares || parser_drop_faults(parser, error);
}
