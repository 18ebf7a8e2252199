#include "splitlines/columns.h"

static Value count_at(const Columns *columns, uint32_t field, uint32_t row, Kind kind) {
    if (vector_is_null(&columns->parser->fields[field], row))
        return (Value){0};
    Slice text = parser_slice(columns->parser, columns->spans[field][row]);
    int64_t number;
    unsigned scale;
    return number_parse_plain(text.data, text.size, &number, &scale) ? value_counted(kind, number, 0) : (Value){0};
}

static bool set_field(const Columns *columns, uint32_t field, NullRule rule, Error *error) {
    Parser *parser = columns->parser;
    Selection rows = parser->selection;
    Kind kind = parser->input->schema.fields[field].kind;
    if (kind != KIND_TIMESTAMP && !parser_set_text(parser, field, columns->spans[field], rule, error))
        return false;
    if (kind_is_text(kind))
        return true;
    Value *values = ARENA_ARRAY(parser->arena, Value, rows.count);
    for (uint32_t i = 0; values && i < rows.count; i++)
        values[i] =
            kind == KIND_TIMESTAMP ? columns->times[rows.rows[i]] : count_at(columns, field, rows.rows[i], kind);
    return (values && vector_from_values(&parser->fields[field], values, rows, parser->arena)) || error_memory(error);
}

bool columns_split(Parser *parser, uint32_t most, RowSplitter *split_row, NullRule rule, Error *error) {
    uint32_t count = parser->input->schema.count;
    Span *unwanted = ARENA_ARRAY(parser->arena, Span, parser->rows);
    Columns columns = {parser, ARENA_ARRAY(parser->arena, Span *, most),
                       ARENA_ARRAY(parser->arena, Value, parser->rows), .time_reader = {.input = parser->input}};
    bool sound = unwanted && columns.spans && columns.times;
    for (uint32_t field = 0; sound && field < most; field++) {
        columns.spans[field] =
            field < count && parser_wants(parser, field) ? ARENA_ARRAY(parser->arena, Span, parser->rows) : unwanted;
        sound = columns.spans[field];
    }
    if (!sound)
        return error_memory(error);
    for (uint32_t i = 0; i < parser->selection.count; i++) {
        uint32_t row = parser->selection.rows[i];
        const char *fault = split_row(&columns, row, parser_slice(parser, parser->records[row]));
        if (UNLIKELY(fault))
            parser_reject(parser, row, fault);
    }
    sound = parser_drop_faults(parser, error);
    for (uint32_t field = 0; sound && field < count; field++)
        sound = !parser_wants(parser, field) || set_field(&columns, field, rule, error);
    return sound;
}
