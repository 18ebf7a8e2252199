/* PigStorage: fields between tabs, with no header, quoting or escapes. A row may end early. */
#include "base/scan.h"
#include "splitlines/columns.h"
#include "splitlines/format.h"

static const char *split_record(Columns *columns, uint32_t row, Slice record) {
    const Parser *parser = columns->parser;
    size_t at = (size_t)(record.data - parser->text.data), end = at + record.size;
    for (uint32_t field = 0; field < parser->input->schema.count; field++) {
        size_t next = scan_next(parser->marks.others[0], at, end);
        columns->spans[field][row] = at <= end ? span_between(at, next) : NULL_SPAN;
        at = next + 1;
    }
    return at <= end ? "it has more fields than --schema or the file's first lines" : NULL;
}

static bool split(Parser *parser, Error *error) {
    return columns_split(parser, parser->input->schema.count, split_record, NULL_IF_EMPTY, error);
}

static bool start(Input *input, Error *error) {
    const Settings *settings = input->settings;
    uint8_t separator = settings->delimiter ? (uint8_t)settings->delimiter_byte : '\t';
    bool is_declared = settings_declared_name(settings, 0).size > 0;
    uint32_t count = is_declared ? settings->declared.child_count : 1;
    for (Slice rest = input->head; rest.size && !is_declared;) {
        Slice line = line_take(&input->rule, &rest);
        uint32_t fields = 1;
        for (size_t i = 0; i < line.size; i++)
            fields += line.data[i] == separator;
        count = MAX(count, fields);
    }
    Field *fields = ARENA_ARRAY(&input->arena, Field, count);
    for (uint32_t i = 0; fields && i < count; i++)
        fields[i] = (Field){.name = settings_declared_name(settings, i), .kind = KIND_UNTYPED};
    input->marked = (Slice){arena_copy(&input->arena, &separator, 1), 1};
    input->schema = (Schema){.fields = fields, .count = count, .time_column = NO_COLUMN};
    input->skips_blanks = false;
    return (fields && input->marked.data && schema_make_names_unique(fields, count, &input->arena)) ||
           error_memory(error);
}

const Format format_pig = {.name = "pig", .start = start, .split = split};
