/* syslog: RFC 3164, the same with an ISO time as rsyslog and journalctl write it, and RFC 5424. */
#include "splitlines/columns.h"
#include "splitlines/format.h"

enum { TIME, HOST, PROGRAM, PID, MESSAGE, FACILITY, SEVERITY, MESSAGE_ID, STRUCTURED, FIELD_COUNT };

enum { SEVERITIES = 8, FACILITIES = 24, MAX_PRIORITY = FACILITIES * SEVERITIES - 1 };

#define RFC_5424_VERSION "1 "

static const Field fields[FIELD_COUNT] = {
    {FIELD_NAME("time"), .kind = KIND_TIMESTAMP, .scale = SCALE_VARIES},
    {FIELD_NAME("host"), .kind = KIND_STRING},
    {FIELD_NAME("program"), .kind = KIND_STRING},
    {FIELD_NAME("pid"), .kind = KIND_UNTYPED},
    {FIELD_NAME("message"), .kind = KIND_STRING},
    {FIELD_NAME("facility"), .kind = KIND_INT},
    {FIELD_NAME("severity"), .kind = KIND_INT},
    {FIELD_NAME("msgid"), .kind = KIND_STRING},
    {FIELD_NAME("structured"), .kind = KIND_STRING},
};

static uint8_t *put_facility(uint8_t *to, Slice priority) {
    return number_put_long(to, number_parse_short(priority.data, priority.size) / SEVERITIES);
}

static uint8_t *put_severity(uint8_t *to, Slice priority) {
    return number_put_long(to, number_parse_short(priority.data, priority.size) % SEVERITIES);
}

static const char *take_priority(Columns *columns, uint32_t row, Slice *line) {
    Slice digits = take_until(line, '>');
    int64_t priority = digits.size >= 1 && digits.size <= 3 ? number_parse_short(digits.data, digits.size) : -1;
    if (priority < 0 || priority > MAX_PRIORITY)
        return "not a syslog line: the priority is not valid";
    if (columns->parser->input->schema.count <= FACILITY)
        return "it starts with a priority, unlike the file's first lines";
    columns_set(columns, FACILITY, row, digits);
    Span span = columns->spans[FACILITY][row];
    columns->spans[FACILITY][row] = parser_decode(columns->parser, span, put_facility);
    columns->spans[SEVERITY][row] = parser_decode(columns->parser, span, put_severity);
    return NULL;
}

/* Sets where the [id key="value"] elements at the line's start end. False if one is never closed. */
static bool find_structured_end(Slice line, size_t *end) {
    bool is_inside = false, is_quoted = false;
    size_t at = 0;
    for (; at < line.size && (is_inside || line.data[at] == '['); at++) {
        uint8_t byte = line.data[at];
        if (byte == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted)
            is_inside = byte != ']';
        else if (byte == '\\')
            at++;
    }
    *end = at;
    return !is_inside;
}

static const char *split_rfc_5424(Columns *columns, uint32_t row, Slice line) {
    static const uint32_t words[] = {HOST, PROGRAM, PID, MESSAGE_ID};
    columns->times[row] = (Value){0};
    if (!(take_byte(&line, '-') || times_take_numeric(&columns->time_reader, &line, &columns->times[row])) ||
        !take_byte(&line, ' '))
        return "the time is not valid";
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        Slice word = take_until(&line, ' ');
        if (!slice_equal(word, slice_of("-")))
            columns_set(columns, words[i], row, word);
    }
    size_t end;
    if (!find_structured_end(line, &end))
        return "the structured data is never closed";
    if (end)
        columns_set(columns, STRUCTURED, row, (Slice){line.data, end});
    line = slice_from(line, end);
    if ((!end && !take_byte(&line, '-')) || (line.size && !take_byte(&line, ' ')))
        return "not an RFC 5424 line: expected structured data or a dash";
    take_prefix(&line, UTF8_ORDER_MARK);
    columns_set(columns, MESSAGE, row, line);
    return NULL;
}

/* "program[pid]: " or "program: ". Leaves the line as it is if it has none. */
static bool take_tag(Columns *columns, uint32_t row, Slice *line) {
    Slice rest = *line, program = {line->data, 0}, pid = {0};
    while (program.size < rest.size && rest.data[program.size] != ' ' && rest.data[program.size] != '[' &&
           !(rest.data[program.size] == ':' && (program.size + 1 == rest.size || rest.data[program.size + 1] == ' ')))
        program.size++;
    rest = slice_from(rest, program.size);
    if (take_byte(&rest, '['))
        pid = take_until(&rest, ']');
    /* macOS adds the service's name in brackets. */
    if (pid.size && slice_starts_with(rest, slice_of(" (")) && memchr(rest.data, ')', rest.size))
        *line = slice_from(rest, 1);
    else if (program.size && take_byte(&rest, ':') && (!rest.size || take_byte(&rest, ' ') || pid.size))
        *line = rest;
    else
        return false;
    columns_set(columns, PROGRAM, row, program);
    if (pid.size)
        columns_set(columns, PID, row, pid);
    return true;
}

static bool take_time(TimeReader *reader, Slice *line, Value *time) {
    bool is_numeric = line->size && is_digit(line->data[0]);
    return is_numeric ? times_take_numeric(reader, line, time) : times_take_named(reader, line, time);
}

static const char *split_line(Columns *columns, uint32_t row, Slice line) {
    for (uint32_t field = HOST; field < columns->parser->input->schema.count; field++)
        columns->spans[field][row] = NULL_SPAN;
    if (UNLIKELY(take_byte(&line, '<'))) {
        const char *fault = take_priority(columns, row, &line);
        if (fault)
            return fault;
        if (take_prefix(&line, RFC_5424_VERSION))
            return split_rfc_5424(columns, row, line);
    }
    bool is_numeric = line.size && is_digit(line.data[0]);
    if (!take_time(&columns->time_reader, &line, &columns->times[row]) || !take_byte(&line, ' '))
        return "not a syslog line, or its time is not valid (for February 29, see --year)";
    Slice rest = line, host = take_until(&rest, ' ');
    bool has_host = host.size && (host.data[host.size - 1] != ':' || !take_tag(columns, row, &line));
    if (has_host) {
        columns_set(columns, HOST, row, host);
        line = rest;
    }
    bool seems_other_log = has_host && (!take_tag(columns, row, &line) || host.data[0] == '[');
    /* Many other logs start with an ISO time and some words. */
    if (seems_other_log && is_numeric && columns->parser->on_trial)
        return "no program";
    columns_set(columns, MESSAGE, row, line);
    return NULL;
}

static bool split(Parser *parser, Error *error) {
    return columns_split(parser, FIELD_COUNT, split_line, NULL_IF_MARKED, error);
}

static int64_t glance_at(Glance *glance, Slice line) {
    Value time;
    if (take_byte(&line, '<')) {
        take_until(&line, '>');
        take_prefix(&line, RFC_5424_VERSION);
    }
    return take_time(&glance->times, &line, &time) ? times_seconds_of(&glance->times, &time) : NO_TIME;
}

static void glance(Glance *glance, Sight sight) { glance_at_each(glance, sight, glance_at); }

static bool start(Input *input, Error *error) {
    (void)error;
    Slice head = input->head;
    bool has_priorities = slice_starts_with(head, slice_of("<")) || memmem(head.data, head.size, "\n<", 2);
    input->schema = (Schema){.fields = fields, .count = has_priorities ? FIELD_COUNT : FACILITY, .time_column = TIME};
    if (take_byte(&head, '<'))
        take_until(&head, '>');
    input->first_month = head.size > 3 ? calendar_month_named(head.data) : 0;
    return true;
}

const Format format_syslog = {.name = "syslog", .is_log = true, .start = start, .split = split, .glance = glance};
