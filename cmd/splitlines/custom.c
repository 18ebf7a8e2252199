/* Lines by --log-format. A field ends where the text that follows it in the format next appears. */
#include "base/scan.h"
#include "splitlines/columns.h"
#include "splitlines/format.h"
#include "splitlines/log_format.h"
#include "tuple/json.h"

/* nginx lists a request's attempts as "a, b : c". */
static bool is_inside_list(const uint8_t *start, const uint8_t *at, const uint8_t *end) {
    return at > start && ((*at == ' ' && (at[-1] == ',' || (at[-1] == ':' && at[-2] == ' '))) ||
                          (end - at > 2 && memcmp(at, " : ", 3) == 0));
}

/* A time has a space in it, which must not be taken for its end. */
static size_t least_time_size(Slice rest) {
    bool is_web_time = rest.size > WEB_TIME_SIZE && rest.data[2] == '/';
    return is_web_time ? WEB_TIME_SIZE : MIN(rest.size, (size_t)ISO_SECONDS_END);
}

static const uint8_t *find_end(const LogPart *part, Slice rest, bool is_last) {
    const uint8_t *end = rest.data + rest.size;
    if (is_last)
        return rest.size >= part->after.size && equal_padded(end - part->after.size, part->after.data, part->after.size)
                   ? end - part->after.size
                   : NULL;
    bool may_be_list = part->kind == PART_LIST || part->kind == PART_ATTEMPTS;
    const uint8_t *at = rest.data + (part->kind == PART_TIME ? least_time_size(rest) : 0);
    for (; (at = scan_kernels()->find(slice_between(at, end), part->after)); at++) {
        bool is_escaped_quote = *at == '"' && log_is_escaped(rest.data, at);
        if (!is_escaped_quote && !(may_be_list && is_inside_list(rest.data, at, end)))
            return at;
    }
    return NULL;
}

/* A dash stands for an attempt that never got that far. Text that is no such list stays as it is. */
static uint8_t *add_attempts(uint8_t *to, Slice list) {
    enum { SUM_SCALE = 9 };
    Int128 total = 0;
    unsigned most = 0, count = 0, scale;
    for (Slice rest = list, item; rest.size;) {
        item = take_until(&rest, ' ');
        if (item.size && item.data[item.size - 1] == ',')
            item.size--;
        int64_t number;
        if (item.size == 1 && (item.data[0] == ':' || item.data[0] == '-'))
            continue;
        if (!number_parse_plain(item.data, item.size, &number, &scale) || scale > SUM_SCALE)
            return mempcpy(to, list.data, list.size);
        total += (Int128)number * number_powers[SUM_SCALE - scale];
        most = MAX(most, scale);
        count++;
    }
    return count ? number_put_exact(to, total / number_powers[SUM_SCALE - most], most) : mempcpy(to, "-", 1);
}

static void set_text(Columns *columns, uint32_t field, uint32_t row, Slice text, PartKind kind) {
    Parser *parser = columns->parser;
    Span *span = &columns->spans[field][row];
    columns_set(columns, field, row, text);
    if (!parser_wants(parser, field))
        return;
    if (kind == PART_ATTEMPTS && memchr(text.data, ' ', text.size))
        *span = parser_decode(parser, *span, add_attempts);
    else if (memchr(text.data, '\\', text.size))
        *span = parser_decode(parser, *span,
                              parser->input->settings->log_format->escapes_as_json ? json_unescape : log_unescape);
}

static const char *set_part(Columns *columns, const LogPart *part, uint32_t row, Slice text) {
    int64_t number;
    unsigned scale;
    if (part->kind == PART_TIME && text.size == WEB_TIME_SIZE && web_time_read(&columns->web_day, text.data, &number)) {
        columns->times[row] = value_counted(KIND_TIMESTAMP, number, 0);
    } else if (part->kind == PART_TIME || part->kind == PART_EPOCH) {
        return times_read(&columns->time_reader, text, &columns->times[row]) ? NULL : "the time is not valid";
    } else if (part->kind == PART_REQUEST) {
        const uint8_t *space = memchr(text.data, ' ', text.size);
        Span parts[3];
        size_t start = (size_t)(text.data - columns->parser->text.data);
        log_split_request(columns->parser->text.data, start, start + (space ? (size_t)(space - text.data) : text.size),
                          start + text.size, parts);
        for (uint32_t i = 0; i < 3; i++)
            if (parts[i].size)
                set_text(columns, part->field + i, row, parser_slice(columns->parser, parts[i]), PART_TEXT);
            else
                columns->spans[part->field + i][row] = parts[i];
    } else if (part->kind == PART_COUNT && !slice_equal(text, slice_of("-")) &&
               (!number_parse_plain(text.data, text.size, &number, &scale) || scale)) {
        return "it does not fit --log-format: the status or the size is not a number";
    } else {
        set_text(columns, part->field, row, text, part->kind);
    }
    return NULL;
}

static const char *split_line(Columns *columns, uint32_t row, Slice rest) {
    static const char misfit[] = "it does not fit --log-format";
    const LogFormat *format = columns->parser->input->settings->log_format;
    if (!slice_starts_with(rest, format->before))
        return misfit;
    rest = slice_from(rest, format->before.size);
    for (const LogPart *part = format->parts; part < format->parts + format->count; part++) {
        const uint8_t *end = find_end(part, rest, part + 1 == format->parts + format->count);
        const char *fault = end ? set_part(columns, part, row, slice_between(rest.data, end)) : misfit;
        if (fault)
            return fault;
        rest = slice_between(end + part->after.size, rest.data + rest.size);
    }
    return NULL;
}

static bool split(Parser *parser, Error *error) {
    return columns_split(parser, parser->input->schema.count, split_line, NULL_IF_DASH, error);
}

static bool start(Input *input, Error *error) {
    (void)error;
    input->schema = input->settings->log_format->schema;
    return true;
}

const Format format_custom = {.name = "log-format", .is_log = true, .start = start, .split = split};
