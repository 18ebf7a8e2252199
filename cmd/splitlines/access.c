/*
 * Web servers' access logs: [vhost] client ident user [time] "request" status bytes ["referer" "agent"] [extra].
 * The parser hops between the bits for quotes and spaces, and never walks through a field's bytes.
 */
#include "base/cpu.h"
#include "base/scan.h"
#include "splitlines/format.h"
#include "splitlines/log_text.h"

enum { CLIENT, IDENT, USER, TIME, METHOD, PATH, PROTOCOL, STATUS, BYTES, REFERER, AGENT, EXTRA, VHOST, FIELD_COUNT };

enum { STATUS_DIGITS = 3, BYTES_DIGITS = 18 };
/* From the time's opening bracket to the request's opening quote. */
enum { BRACKET_TO_QUOTE = 1 + WEB_TIME_SIZE + 2 };

static const Field fields[FIELD_COUNT] = {
    {FIELD_NAME("client"), .kind = KIND_STRING},   {FIELD_NAME("ident"), .kind = KIND_STRING},
    {FIELD_NAME("user"), .kind = KIND_STRING},     {FIELD_NAME("time"), .kind = KIND_TIMESTAMP},
    {FIELD_NAME("method"), .kind = KIND_STRING},   {FIELD_NAME("path"), .kind = KIND_STRING},
    {FIELD_NAME("protocol"), .kind = KIND_STRING}, {FIELD_NAME("status"), .kind = KIND_INT},
    {FIELD_NAME("bytes"), .kind = KIND_LONG},      {FIELD_NAME("referer"), .kind = KIND_STRING},
    {FIELD_NAME("agent"), .kind = KIND_STRING},    {FIELD_NAME("extra"), .kind = KIND_UNTYPED},
    {FIELD_NAME("vhost"), .kind = KIND_STRING},
};

typedef struct {
    const uint8_t *text;
    const uint64_t *quotes, *spaces;
    const Zone *zone;
    bool has_vhost, splits_request;
    WebDay day;
    /* Fields that are not wanted all share one array, which is cheaper than asking about each. */
    union {
        Span *spans;
        int64_t *numbers; /* -1 is null, except for the time */
    } out[FIELD_COUNT];
} Access;

/* A closing quote is followed by a space or the end, which also gets past quotes that a server did not escape. */
ALWAYS_INLINE size_t find_closing(const Access *access, size_t start, size_t end) {
    const uint8_t *text = access->text;
    size_t at = scan_next(access->quotes, start, end);
    while (at < end && UNLIKELY((text[at + 1] != ' ' && at + 1 < end) ||
                                (text[at - 1] == '\\' && log_is_escaped(text + start, text + at))))
        at = scan_next(access->quotes, at + 1, end);
    return at;
}

/* Then the quote that seemed to close the field before was one that a server did not escape. */
static bool has_odd_quotes(const Access *access, size_t start, size_t end) {
    bool odd = false;
    for (size_t at = start; (at = scan_next(access->quotes, at, end)) < end; at++)
        odd ^= !log_is_escaped(access->text + start, access->text + at);
    return odd;
}

static size_t word_end(const uint8_t *text, size_t at, size_t end) {
    const uint8_t *space = at < end ? memchr(text + at, ' ', end - at) : NULL;
    return space ? (size_t)(space - text) : end;
}

/* A forwarded-for list, "a, b", is one client. */
static size_t client_end(const uint8_t *text, size_t at, size_t end) {
    do
        at = word_end(text, at + 1, end);
    while (at < end && text[at - 1] == ',');
    return at;
}

/* A user name may have spaces too, but the ident before it is never an address. */
static bool starts_with_vhost(const uint8_t *text, size_t start, size_t end) {
    size_t first = client_end(text, start, end), second = client_end(text, first, end);
    if (word_end(text, second + 1, end) == end)
        return false;
    return memchr(text + first, '.', second - first) || memchr(text + first, ':', second - first) ||
           load32(text + second) == load32(" - -");
}

static const char *split_names(Access *access, uint32_t row, size_t start, size_t end) {
    const uint8_t *text = access->text;
    if (starts_with_vhost(text, start, end)) {
        if (!access->has_vhost)
            return "it starts with a virtual host, unlike the file's first lines; describe it with --log-format";
        size_t host_end = client_end(text, start, end);
        access->out[VHOST].spans[row] = span_between(start, host_end);
        start = host_end + 1;
    }
    size_t client = client_end(text, start, end), ident = word_end(text, client + 1, end);
    if (ident == end)
        return "not an access log line: expected client, ident and user before the time";
    access->out[CLIENT].spans[row] = span_between(start, client);
    access->out[IDENT].spans[row] = span_between(client + 1, ident);
    bool is_empty_user = slice_equal(slice_between(text + ident + 1, text + end), slice_of("\"\""));
    access->out[USER].spans[row] = span_between(is_empty_user ? end : ident + 1, end);
    return NULL;
}

/* Where the `] "` after the time has its quote. Apache writes an empty user as "". */
ALWAYS_INLINE size_t find_request(const Access *access, size_t start, size_t end) {
    size_t quote = scan_next(access->quotes, start + 2, end);
    while (quote < end && UNLIKELY(load16(access->text + quote - 2) != load16("] ")))
        quote = scan_next(access->quotes, quote + 1, end);
    return quote;
}

/* nginx's $time_iso8601 in the usual place. Returns where the bracket is, or 0. */
static size_t read_other_time(const Access *access, size_t start, size_t end, int64_t *seconds) {
    const uint8_t *bracket = memrchr(access->text + start, '[', end - start);
    Value time;
    if (!bracket || bracket == access->text + start ||
        !value_parse(slice_between(bracket + 1, access->text + end), &fields[TIME], access->zone, &time) || time.scale)
        return 0;
    *seconds = (int64_t)time.integer;
    return (size_t)(bracket - access->text);
}

ALWAYS_INLINE const char *split_start(Access *access, uint32_t row, size_t start, size_t quote) {
    const uint8_t *text = access->text;
    size_t bracket = quote - BRACKET_TO_QUOTE;
    int64_t *time = &access->out[TIME].numbers[row];
    if (UNLIKELY(quote <= start + BRACKET_TO_QUOTE || text[bracket] != '[' ||
                 !web_time_read(&access->day, text + bracket + 1, time)))
        bracket = read_other_time(access, start, quote - 2, time);
    if (UNLIKELY(!bracket || text[bracket - 1] != ' '))
        return "the time is not valid";
    size_t client = scan_next(access->spaces, start, bracket);
    access->out[VHOST].spans[row] = NULL_SPAN;
    if (UNLIKELY(bracket != client + 5 || load32(text + client) != load32(" - -")))
        return split_names(access, row, start, bracket - 1);
    access->out[CLIENT].spans[row] = span_between(start, client);
    access->out[IDENT].spans[row] = access->out[USER].spans[row] = NULL_SPAN;
    return NULL;
}

ALWAYS_INLINE void split_request(Access *access, uint32_t row, size_t start, size_t end) {
    Span parts[3];
    log_split_request(access->text, start, scan_next(access->spaces, start, end), end, parts);
    access->out[METHOD].spans[row] = parts[0];
    access->out[PATH].spans[row] = parts[1];
    access->out[PROTOCOL].spans[row] = parts[2];
}

/* Reads a count or a dash at `*at`, and moves to its end. */
ALWAYS_INLINE bool take_count(const Access *access, size_t *at, size_t end, size_t most_digits, int64_t *count) {
    size_t start = *at + 1;
    *at = scan_next(access->spaces, start, end);
    size_t size = *at - start;
    unsigned scale;
    if (UNLIKELY(!size || size > most_digits))
        return false;
    *count = -1;
    if (access->text[start] == '-')
        return size == 1;
    return number_parse_plain(access->text + start, size, count, &scale) && !scale;
}

ALWAYS_INLINE const char *split_end(Access *access, uint32_t row, size_t at, size_t end) {
    const uint8_t *text = access->text;
    Span referer = NULL_SPAN, agent = NULL_SPAN;
    if (at + 1 < end && text[at + 1] == '"') {
        size_t first = find_closing(access, at + 2, end), second = first;
        bool has_agent = first + 2 < end && text[first + 2] == '"';
        if (has_agent)
            second = find_closing(access, first + 3, end);
        if (UNLIKELY(second == end))
            return "a quote is never closed; the line may have been cut";
        if (has_agent && UNLIKELY(second + 1 < end) && text[end - 1] == '"' && has_odd_quotes(access, second + 1, end))
            second = end - 1;
        referer = span_between(at + 2, first);
        agent = has_agent ? span_between(first + 3, second) : agent;
        at = second + 1;
    }
    access->out[REFERER].spans[row] = referer;
    access->out[AGENT].spans[row] = agent;
    access->out[EXTRA].spans[row] = at + 1 < end ? span_between(at + 1, end) : NULL_SPAN;
    return NULL;
}

ALWAYS_INLINE const char *split_line(void *context, uint32_t row, Span line) {
    Access *access = context;
    size_t start = line.start, end = line.start + line.size;
    while (UNLIKELY(access->text[end - 1] == ' ') && end > start + 1)
        end--;
    size_t quote = find_request(access, start, end);
    if (UNLIKELY(quote == end))
        return "not an access log line: no [time] \"request\"";
    const char *fault = split_start(access, row, start, quote);
    if (UNLIKELY(fault))
        return fault;
    size_t closing = find_closing(access, quote + 1, end), at = closing + 1;
    if (UNLIKELY(!take_count(access, &at, end, STATUS_DIGITS, &access->out[STATUS].numbers[row]) ||
                 !take_count(access, &at, end, BYTES_DIGITS, &access->out[BYTES].numbers[row])))
        return "not an access log line: expected status and bytes after the request";
    if (access->splits_request)
        split_request(access, row, quote + 1, closing);
    return split_end(access, row, at, end);
}

ALWAYS_INLINE bool split_lines_body(Parser *parser, Access *shared) {
    Access access = *shared; /* a copy, which the compiler can keep in registers */
    parser_read_each(parser, split_line, &access, NULL);
    return true;
}
CPU_CLONES(bool, split_lines, (Parser * parser, Access *access), (parser, access))

static bool set_numbers(Parser *parser, uint32_t field, int64_t *numbers, Error *error) {
    uint8_t *nulls = arena_allocate(parser->arena, parser->rows), any = 0;
    for (uint32_t i = 0; nulls && field != TIME && i < parser->selection.count; i++) {
        uint32_t row = parser->selection.rows[i];
        nulls[row] = numbers[row] < 0;
        any |= nulls[row];
    }
    parser->fields[field] = (Vector){
        .layout = LAYOUT_INTEGER, .kind = fields[field].kind, .nulls = any ? nulls : NULL, .integers = numbers};
    return nulls || error_memory(error);
}

static bool has_backslash(const Parser *parser) {
    size_t start = parser->records[0].start;
    return memchr(parser->text.data + start, '\\', parser->at - start);
}

static bool set_fields(Parser *parser, const Access *access, Error *error) {
    bool has_looked = false, has_escapes = false;
    for (uint32_t field = 0; field < parser->input->schema.count; field++) {
        if (!parser_wants(parser, field))
            continue;
        if (!kind_is_text(fields[field].kind)) {
            if (!set_numbers(parser, field, access->out[field].numbers, error))
                return false;
            continue;
        }
        if (!parser_set_text(parser, field, access->out[field].spans, NULL_IF_DASH, error))
            return false;
        if (!has_looked)
            has_escapes = has_backslash(parser);
        has_looked = true;
        if (has_escapes && field != EXTRA)
            log_unescape_spans(parser, access->out[field].spans);
    }
    return true;
}

static bool split(Parser *parser, Error *error) {
    const Input *input = parser->input;
    Access access = {
        .text = parser->text.data,
        .quotes = parser->marks.others[0],
        .spaces = parser->marks.others[1],
        .zone = input->settings->tool.zone,
        .has_vhost = input->schema.count > VHOST,
        .splits_request = parser_wants(parser, METHOD) || parser_wants(parser, PATH) || parser_wants(parser, PROTOCOL),
    };
    Span *unwanted = ARENA_ARRAY(parser->arena, Span, parser->rows);
    for (uint32_t field = 0; field < FIELD_COUNT; field++) {
        bool wanted = field < input->schema.count && parser_wants(parser, field);
        access.out[field].spans = wanted ? ARENA_ARRAY(parser->arena, Span, parser->rows) : unwanted;
        if (!access.out[field].spans)
            return error_memory(error);
    }
    return split_lines(parser, &access) && parser_drop_faults(parser, error) && set_fields(parser, &access, error);
}

/* The size of the client, or 16 if it is longer, as few are. */
static inline size_t find_first_space(Slice line) { return bytes_first_set((Bytes)(*(const Bytes *)line.data == ' ')); }

/* Where the time starts, if the client is followed by " - - [" as it nearly always is. Else 0. */
static inline size_t find_usual_time(Slice line) {
    size_t space = find_first_space(line), time = space + strlen(" - - [");
    bool is_usual =
        time + BRACKET_TO_QUOTE <= line.size && load_short(line.data + space, time - space) == load64(" - - [\0");
    return is_usual ? time : 0;
}

static int64_t read_time(WebDay *day, Slice line, size_t usual) {
    const uint8_t *quote = usual ? line.data + usual - 1 + BRACKET_TO_QUOTE : memchr(line.data, '"', line.size);
    if (!quote || quote - line.data <= BRACKET_TO_QUOTE || load32(quote - 3) >> 8 != load32("] \""))
        return NO_TIME;
    const uint8_t *bracket = quote - BRACKET_TO_QUOTE;
    int64_t seconds;
    return *bracket == '[' && web_time_read(day, bracket + 1, &seconds) ? seconds : NO_TIME;
}

/* What follows the client: " - - [01/Mar/2026:14:00:", the seconds, and " +0000] \"". */
enum { STAMP_SECONDS = 24, STAMP_SIZE = STAMP_SECONDS + 2 + 9 };

/* In a busy log, most lines have the last one's stamp but for the seconds. Takes those from the `i`th on. */
static uint32_t take_same_minute(Sight sight, uint32_t i, const uint8_t *known, int64_t minute) {
    const uint64_t words[] = {load64(known), load64(known + 8), load64(known + 16), load64(known + STAMP_SECONDS + 2)};
    for (; i < sight.selection.count; i++) {
        uint32_t row = sight.selection.rows[i];
        Slice line = {sight.text + sight.records[row].start, sight.records[row].size};
        size_t space = find_first_space(line);
        const uint8_t *stamp = line.data + space;
        uint64_t different = (load64(stamp) ^ words[0]) | (load64(stamp + 8) ^ words[1]) |
                             (load64(stamp + 16) ^ words[2]) | (load64(stamp + STAMP_SECONDS + 2) ^ words[3]);
        unsigned tens = stamp[STAMP_SECONDS] - (unsigned)'0', ones = stamp[STAMP_SECONDS + 1] - (unsigned)'0';
        if (UNLIKELY(different || stamp[STAMP_SIZE - 1] != '"' || tens > 5 || ones > 9 ||
                     space + STAMP_SIZE > line.size))
            break;
        sight.seconds[row] = minute + tens * 10 + ones;
    }
    return i;
}

static void glance(Glance *glance, Sight sight) {
    for (uint32_t i = 0; i < sight.selection.count;) {
        uint32_t row = sight.selection.rows[i++];
        Slice line = {sight.text + sight.records[row].start, sight.records[row].size};
        size_t usual = find_usual_time(line);
        int64_t seconds = sight.seconds[row] = read_time(&glance->day, line, usual);
        const uint8_t *stamp = line.data + find_first_space(line);
        if (usual && seconds != NO_TIME)
            i = take_same_minute(sight, i, stamp, seconds - number_parse_short(stamp + STAMP_SECONDS, 2));
    }
}

static bool shows_vhost(Slice line) {
    const uint8_t *time = find_usual_time(line) ? NULL : memmem(line.data, line.size, " [", 2);
    size_t names = time ? (size_t)(time - line.data) : 0;
    return time && starts_with_vhost(line.data, 0, names) && memmem(time, line.size - names, "] \"", 3);
}

static bool start(Input *input, Error *error) {
    (void)error;
    bool has_vhost = false;
    for (Slice rest = input->head; rest.size && !has_vhost;)
        has_vhost = shows_vhost(line_take(&input->rule, &rest));
    input->schema = (Schema){.fields = fields, .count = has_vhost ? FIELD_COUNT : VHOST, .time_column = TIME};
    input->marked = slice_of("\" ");
    return true;
}

const Format format_access = {.name = "access", .is_log = true, .start = start, .split = split, .glance = glance};
