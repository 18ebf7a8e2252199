/* Logs of a time, a level and a message: services' (log4j) and web servers' (error). Other lines join the message. */
#include "splitlines/columns.h"
#include "splitlines/format.h"

enum { TIME, LEVEL, MESSAGE, FIELD_COUNT };
/* How far to look for a level, in bytes and in words, and for the end of nginx's process number. */
enum { LEVEL_SIGHT = 160, LEVEL_WORDS = 12, PID_SIGHT = 10 };

static const Field fields[FIELD_COUNT] = {
    {FIELD_NAME("time"), .kind = KIND_TIMESTAMP, .scale = SCALE_VARIES},
    {FIELD_NAME("level"), .kind = KIND_STRING},
    {FIELD_NAME("message"), .kind = KIND_STRING},
};

static bool is_level(Slice word) {
    static const char levels[][9] = {"INFO",     "DEBUG",  "WARN",   "ERROR", "WARNING", "TRACE",  "FATAL",
                                     "CRITICAL", "SEVERE", "NOTICE", "FINE",  "FINER",   "FINEST", "CONFIG"};
    const uint64_t lower_case_bits = UINT64_MAX / 255 * ('a' - 'A');
    if (word.size < strlen("INFO") || word.size > strlen("CRITICAL"))
        return false;
    uint64_t upper = load_short(word.data, word.size) & ~lower_case_bits;
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        if (upper == load64(levels[i]))
            return true;
    return false;
}

static bool is_punctuation(uint8_t byte) {
    return byte == ',' || byte == ' ' || byte == '-' || byte == '|' || byte == ':' || byte == '\t';
}

static Slice after_punctuation(Slice text) {
    while (text.size && is_punctuation(text.data[0]))
        text = slice_from(text, 1);
    return text;
}

static bool is_name_byte(uint8_t byte) {
    return is_letter(byte) || is_digit(byte) || byte == '.' || byte == '_' || byte == '/' || byte == '=';
}

/* After a thread's or a logger's name, only capitals or brackets tell a level from a word of the message. */
static bool stands_out(Slice word) {
    bool is_bracketed = word.data[-1] == '[' && word.data[word.size] == ']';
    bool is_in_capitals = word.data[1] < 'a', ends_hyphenated_name = word.data[-1] == '-' && word.data[-2] != ' ';
    return is_bracketed || (is_in_capitals && !ends_hyphenated_name);
}

static bool find_level(Slice text, Slice *level) {
    size_t sight = MIN(text.size, (size_t)LEVEL_SIGHT);
    for (size_t at = 0, words = 0; at < sight && words < LEVEL_WORDS && text.data[at] != '\n'; at++) {
        *level = (Slice){text.data + at, 0};
        for (; at < text.size && is_name_byte(text.data[at]); at++)
            level->size++;
        if (is_level(*level) && (!words || stands_out(*level)))
            return true;
        words += level->size > 0;
    }
    return false;
}

/* What stood between the time and the level, such as the thread, stays in the message. */
static void set_message(Columns *columns, uint32_t row, Slice before, Slice after) {
    Buffer *buffer = columns->parser->buffer;
    before = after_punctuation(before);
    while (before.size && (is_punctuation(before.data[before.size - 1]) || before.data[before.size - 1] == '['))
        before.size--;
    if (before.size && parser_wants(columns->parser, MESSAGE)) {
        uint8_t *start = buffer->data + buffer->size, *to = mempcpy(start, before.data, before.size);
        *to = ' ';
        buffer_end_at(buffer, mempcpy(to + 1, after.data, after.size));
        after = slice_between(start, buffer->data + buffer->size);
    }
    columns_set(columns, MESSAGE, row, after);
}

static const char *split_service(Columns *columns, uint32_t row, Slice record) {
    bool is_bracketed = take_byte(&record, '[');
    Slice level;
    if (!times_take_numeric(&columns->time_reader, &record, &columns->times[row]))
        return "it does not start with a valid date and time";
    if (is_bracketed)
        take_byte(&record, ']');
    if (!find_level(record, &level)) {
        columns->spans[LEVEL][row] = NULL_SPAN;
        Slice trimmed = slice_trim(record);
        columns_set(columns, MESSAGE, row,
                    trimmed.size ? slice_between(trimmed.data, record.data + record.size) : record);
        return columns->parser->on_trial ? "no level" : NULL;
    }
    Slice after = slice_between(level.data + level.size, record.data + record.size);
    while (take_byte(&after, ' ') && level.data[-1] == '[')
        continue;
    take_byte(&after, ']');
    /* One separator goes; a dash may as well start the message. */
    while (take_byte(&after, ' '))
        continue;
    if (after.size > 1 && is_punctuation(after.data[0]) && (after.data[0] == ':' || after.data[1] == ' '))
        after = slice_from(after, after.data[1] == ' ' ? 2 : 1);
    columns_set(columns, LEVEL, row, level);
    set_message(columns, row, slice_between(record.data, level.data), after);
    return NULL;
}

static bool starts_service_record(Slice line) {
    take_byte(&line, '[');
    return times_look_numeric(line);
}

static bool looks_like_apache(Slice line) {
    return line.size > 26 && line.data[0] == '[' && is_letter(line.data[1]) && line.data[4] == ' ' &&
           line.data[8] == ' ' && line.data[14] == ':';
}

/* [Sun Dec 04 04:47:44 2005] [module:level] message, or 2026/03/01 10:00:00 [level] 12#12: message */
static const char *split_server(Columns *columns, uint32_t row, Slice record) {
    bool is_apache = take_byte(&record, '[');
    if (!(is_apache ? times_take_named : times_take_numeric)(&columns->time_reader, &record, &columns->times[row]) ||
        is_apache != take_byte(&record, ']'))
        return "it does not start with a valid date and time";
    if (!take_byte(&record, ' ') || !take_byte(&record, '[') ||
        !memchr(record.data, ']', MIN(record.size, (size_t)LEVEL_SIGHT)))
        return "not an error log line: expected [level] after the time";
    Slice level = take_until(&record, ']'), module = {level.data, 0};
    if (memchr(level.data, ':', level.size))
        module = take_until(&level, ':');
    take_byte(&record, ' ');
    if (columns->parser->on_trial && !is_apache && !memchr(record.data, '#', MIN(record.size, (size_t)PID_SIGHT)))
        return "no process number";
    columns_set(columns, LEVEL, row, level);
    set_message(columns, row, module, record);
    return NULL;
}

static bool starts_server_record(Slice line) { return looks_like_apache(line) || times_look_numeric(line); }

static int64_t glance_at(Glance *glance, Slice record) {
    Value time;
    bool is_named = looks_like_apache(record);
    take_byte(&record, '[');
    return (is_named ? times_take_named : times_take_numeric)(&glance->times, &record, &time)
               ? times_seconds_of(&glance->times, &time)
               : NO_TIME;
}

static void glance(Glance *glance, Sight sight) { glance_at_each(glance, sight, glance_at); }

static bool start(Input *input, Error *error) {
    (void)error;
    input->schema = (Schema){.fields = fields, .count = FIELD_COUNT, .time_column = TIME};
    return true;
}

static bool split_services(Parser *parser, Error *error) {
    return columns_split(parser, FIELD_COUNT, split_service, NULL_IF_MARKED, error);
}

static bool split_servers(Parser *parser, Error *error) {
    return columns_split(parser, FIELD_COUNT, split_server, NULL_IF_MARKED, error);
}

const Format format_log4j = {.name = "log4j",
                             .is_log = true,
                             .start = start,
                             .split = split_services,
                             .glance = glance,
                             .starts_record = starts_service_record};
const Format format_error = {.name = "error",
                             .is_log = true,
                             .start = start,
                             .split = split_servers,
                             .glance = glance,
                             .starts_record = starts_server_record};
