/* logfmt: key=value and key="quoted value" between spaces. A key alone is a flag that is true. */
#include "base/cpu.h"
#include "base/scan.h"
#include "splitlines/format.h"
#include "splitlines/keyed.h"
#include "splitlines/log_text.h"

typedef struct {
    Parser *parser;
    Keyed *keyed;
    const uint8_t *text;
    const uint64_t *quotes, *spaces;
} Scanner;

typedef struct {
    Slice name;
    size_t value; /* where it starts; 0 for a flag */
} Pair;

static Pair read_name(const Scanner *scanner, size_t at, size_t end) {
    const uint8_t *text = scanner->text;
    while (at < end && (text[at] == ' ' || text[at] == '\t'))
        at++;
    size_t stop = at;
    while (stop < end && text[stop] > ' ' && text[stop] != '=' && text[stop] != '"')
        stop++;
    return (Pair){{text + at, stop - at}, stop < end && text[stop] == '=' ? stop + 1 : 0};
}

/* The end of the value that starts at `at`, with any closing quote; 0 at a fault. */
ALWAYS_INLINE size_t skip_value(const Scanner *scanner, size_t at, size_t end) {
    if (at == end || scanner->text[at] != '"')
        return scan_next(scanner->spaces, at, end);
    size_t quote = at;
    do
        quote = scan_next(scanner->quotes, quote + 1, end);
    while (quote < end && UNLIKELY(scanner->text[quote - 1] == '\\') &&
           log_is_escaped(scanner->text + at, scanner->text + quote));
    return quote < end && (quote + 1 == end || scanner->text[quote + 1] == ' ') ? quote + 1 : 0;
}

ALWAYS_INLINE size_t skip_pair(const Scanner *scanner, Pair pair, size_t end) {
    return pair.value ? skip_value(scanner, pair.value, end)
                      : (size_t)(pair.name.data + pair.name.size - scanner->text);
}

/* A line that is mostly bare words is prose, which would make a column of each. */
static const char *check_record(const Scanner *scanner, size_t at, size_t end) {
    size_t pairs = 0, flags = 0;
    for (Pair pair; (pair = read_name(scanner, at, end)).name.data < scanner->text + end;) {
        at = skip_pair(scanner, pair, end);
        if (!pair.name.size || !at)
            return "not logfmt: a key is missing, or a quote is out of place";
        if (pair.value)
            pairs++;
        else
            flags++;
    }
    bool has_enough_pairs = scanner->parser->on_trial ? pairs > 2 * flags + 1 : pairs && pairs >= flags;
    return has_enough_pairs ? NULL : "not logfmt: expected key=value pairs";
}

ALWAYS_INLINE const char *read_record(void *context, uint32_t row, Span record) {
    const Scanner *scanner = context;
    const size_t start = record.start, end = record.start + record.size;
    Keyed *keyed = scanner->keyed;
    const uint8_t *text = scanner->text;
    bool is_checked = false;
    Key *previous = &keyed->first;
    for (size_t at = start; at < end;) {
        Key *key = scanner->parser->on_trial ? NULL : keyed_guess(previous, text + at, text + end);
        Pair pair = {.value = at + previous->next.size};
        if (UNLIKELY(!key)) {
            const char *fault = is_checked ? NULL : check_record(scanner, start, end);
            pair = read_name(scanner, at, end);
            if (fault || !pair.name.size)
                return fault;
            is_checked = true;
            key = keyed_find(keyed, pair.name);
            key = key ? key : keyed_add(keyed, pair.name);
            if (pair.value)
                keyed_learn(keyed, previous, (Slice){text + at, pair.value - at}, key);
        }
        previous = key;
        at = skip_pair(scanner, pair, end);
        if (UNLIKELY(!at))
            return check_record(scanner, start, end);
        size_t quoted = pair.value && at > pair.value && text[pair.value] == '"';
        Span span = span_between(pair.value + quoted, at - quoted);
        CellKind cell = at > pair.value ? CELL_UNTYPED : CELL_NULL;
        keyed_put(keyed, key, row, span, pair.value ? cell : CELL_TRUE);
        if (quoted && key->spans != keyed->unwanted && memchr(text + span.start, '\\', span.size))
            key->spans[row] = parser_decode(scanner->parser, span, log_unescape);
    }
    return NULL;
}

ALWAYS_INLINE bool read_records_body(Scanner scanner) {
    parser_read_each(scanner.parser, read_record, &scanner, &scanner.keyed->failed);
    return true;
}
CPU_CLONES(bool, read_records, (Scanner scanner), (scanner))

static bool split(Parser *parser, Error *error) {
    Keyed *keyed = keyed_begin(parser, error);
    return keyed &&
           read_records(
               (Scanner){parser, keyed, parser->text.data, parser->marks.others[0], parser->marks.others[1]}) &&
           keyed_end(keyed);
}

static inline int64_t glance_at(Glance *glance, Slice line, Slice key) {
    const Scanner scanner = {.text = line.data};
    const uint8_t *end = line.data + line.size;
    for (Pair pair = read_name(&scanner, 0, line.size); pair.value && pair.value < line.size;) {
        size_t quoted = line.data[pair.value] == '"';
        const uint8_t *value = line.data + pair.value + quoted;
        const uint8_t *stop = memchr(value, quoted ? '"' : ' ', (size_t)(end - value));
        while (stop && quoted && log_is_escaped(value, stop))
            stop = memchr(stop + 1, '"', (size_t)(end - stop - 1));
        if (pair.name.data == key.data)
            return times_read_seconds(&glance->times, slice_between(value, stop ? stop : end));
        pair = stop ? read_name(&scanner, (size_t)(stop - line.data) + 1, line.size) : (Pair){0};
    }
    return NO_TIME;
}

static void glance(Glance *glance, Sight sight) { glance_at_each_key(glance, sight, "", "=", glance_at); }

static bool start(Input *input, Error *error) {
    input->marked = slice_of("\" ");
    return keyed_start(input, error);
}

const Format format_logfmt = {.name = "logfmt", .is_log = true, .start = start, .split = split, .glance = glance};
