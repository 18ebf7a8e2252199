/* --regex: the named groups are the columns. */
#include "splitlines/columns.h"
#include "splitlines/format.h"

static const char *split_record(Columns *columns, uint32_t row, Slice record) {
    Parser *parser = columns->parser;
    const Input *input = parser->input;
    const unsigned *groups = input->detail;
    Error error;
    Step step = regex_match(input->settings->regex, &parser->matcher, record, 0, &error);
    if (step != STEP_OK)
        return step == STEP_END ? "it does not match --regex" : "--regex backtracks too much on it";
    for (uint32_t field = 0; field < input->schema.count; field++) {
        Slice part;
        if (matcher_group(parser->matcher, groups[field], &part))
            columns_set(columns, field, row, part);
        else
            columns->spans[field][row] = NULL_SPAN;
    }
    return NULL;
}

static bool split(Parser *parser, Error *error) {
    return columns_split(parser, parser->input->schema.count, split_record, NULL_IF_MARKED, error);
}

static bool start(Input *input, Error *error) {
    const Regex *regex = input->settings->regex;
    unsigned most = regex_group_count(regex), *groups = ARENA_ARRAY(&input->arena, unsigned, most), count = 0;
    Field *fields = ARENA_ARRAY(&input->arena, Field, most);
    if (!groups || !fields)
        return error_memory(error);
    for (unsigned group = 1; group <= most; group++)
        if (regex_group_name(regex, group)) {
            fields[count] = (Field){.name = slice_of(regex_group_name(regex, group)), .kind = KIND_UNTYPED};
            groups[count++] = group;
        }
    input->detail = groups;
    input->schema = (Schema){.fields = fields, .count = count, .time_column = times_find_column(fields, count)};
    return count || error_usage(error, "--regex has no named group, such as (?<user>\\w+)");
}

const Format format_regex = {.name = "regex", .is_log = true, .start = start, .split = split};
