/*
 * JSON Lines. A key is recognised by comparing the bytes that led to it last time, a plain string ends at the next
 * marked bit, and nested values are checked but not taken apart.
 */
#include "base/cpu.h"
#include "base/scan.h"
#include "splitlines/format.h"
#include "splitlines/keyed.h"
#include "tuple/json.h"

typedef struct {
    Parser *parser;
    Keyed *keyed;
    const uint8_t *text;
    const uint64_t *special; /* quotes, backslashes, and all that is not printable ASCII */
} Scanner;

/* Reads the punctuation, the key and the colon, and leaves `*at` at the value. NULL at a fault. */
static Key *read_key(const Scanner *scanner, Key *previous, const uint8_t **at, Slice record) {
    const uint8_t *end = record.data + record.size, *start = json_skip_blanks(*at, end);
    if (start == end || *start != (previous == &scanner->keyed->first ? '{' : ','))
        return NULL;
    start = json_skip_blanks(start + 1, end);
    const uint8_t *stop = json_skip_string(start, end), *colon = stop ? json_skip_blanks(stop, end) : end;
    const uint8_t *value = colon < end && *colon == ':' ? json_skip_blanks(colon + 1, end) : end;
    Value name;
    if (value == end || !json_to_value(slice_between(start, stop), &name, scanner->parser->arena))
        return NULL;
    Key *key = keyed_find(scanner->keyed, name.text);
    /* A bad record must not add a column. The record is checked once, however many new keys it has. */
    if (!key && scanner->keyed->checked != record.data) {
        if (!json_only_value(record).size)
            return NULL;
        scanner->keyed->checked = record.data;
    }
    key = key ? key : keyed_add(scanner->keyed, name.text);
    keyed_learn(scanner->keyed, previous, slice_between(*at, value), key);
    *at = value;
    return key;
}

static CellKind cell_starting_with(uint8_t byte) {
    switch (byte) {
    case '"': return CELL_STRING;
    case 'n': return CELL_NULL;
    case 't': return CELL_TRUE;
    case 'f': return CELL_FALSE;
    case '[':
    case '{': return CELL_JSON;
    default: return CELL_UNTYPED;
    }
}

static const uint8_t *read_other(const Scanner *scanner, Key *key, uint32_t row, const uint8_t *at,
                                 const uint8_t *end) {
    at = json_skip_blanks(at, end);
    const uint8_t *stop = json_skip_value(at, end);
    if (!stop)
        return NULL;
    bool is_string = *at == '"';
    Span span = span_between((size_t)(at + is_string - scanner->text), (size_t)(stop - is_string - scanner->text));
    keyed_put(scanner->keyed, key, row, span, cell_starting_with(*at));
    if (is_string && key->spans != scanner->keyed->unwanted && memchr(at, '\\', span.size))
        key->spans[row] = parser_decode(scanner->parser, span, json_unescape);
    return stop;
}

/* How many of the next eight bytes are digits. */
ALWAYS_INLINE size_t count_digits(const uint8_t *at) {
    uint64_t others = number_mark_others(load64(at));
    return others ? (size_t)__builtin_ctzll(others) / 8 : 8;
}

ALWAYS_INLINE const uint8_t *read_value(const Scanner *scanner, Key *key, uint32_t row, const uint8_t *at,
                                        const uint8_t *end) {
    size_t start = (size_t)(at - scanner->text);
    if (*at == '"') {
        size_t stop = scan_next(scanner->special, start + 1, (size_t)(end - scanner->text));
        if (UNLIKELY(scanner->text[stop] != '"' || scanner->text + stop == end))
            return read_other(scanner, key, row, at, end);
        keyed_put(scanner->keyed, key, row, span_between(start + 1, stop), CELL_STRING);
        return scanner->text + stop + 1;
    }
    size_t size = count_digits(at), fraction = 1;
    bool is_plain = size && (*at != '0' || size == 1);
    if (at[size] == '.') {
        fraction = count_digits(at + size + 1);
        size += 1 + fraction;
    }
    if (UNLIKELY(!is_plain || !fraction || (at[size] != ',' && at[size] != '}') || at + size >= end))
        return read_other(scanner, key, row, at, end);
    keyed_put(scanner->keyed, key, row, span_between(start, start + size), CELL_UNTYPED);
    return at + size;
}

static const char *explain(Slice record) {
    if (!json_only_value(record).size) {
        bool may_be_too_deep = memchr(record.data, '[', record.size) && record.size > JSON_MAX_DEPTH;
        return may_be_too_deep ? "not valid JSON, or nested more than 1024 deep" : "not valid JSON";
    }
    /* What is left is sound JSON without a key. */
    bool is_empty_object = *json_skip_blanks(record.data, record.data + record.size) == '{';
    return is_empty_object ? NULL : "the JSON value is not an object";
}

ALWAYS_INLINE const char *read_record(void *context, uint32_t row, Span span) {
    const Scanner *scanner = context;
    const Slice record = parser_slice(scanner->parser, span);
    const uint8_t *at = record.data, *end = at + record.size;
    for (Key *previous = &scanner->keyed->first, *key;; previous = key) {
        key = keyed_guess(previous, at, end);
        if (LIKELY(key)) {
            at += previous->next.size;
        } else {
            const uint8_t *closing = json_skip_blanks(at, end);
            if (closing < end && *closing == '}' && previous != &scanner->keyed->first &&
                json_skip_blanks(closing + 1, end) == end)
                return NULL;
            key = read_key(scanner, previous, &at, record);
        }
        at = key ? read_value(scanner, key, row, at, end) : NULL;
        if (UNLIKELY(!at))
            return explain(record);
    }
}

ALWAYS_INLINE bool read_records_body(Scanner scanner) {
    parser_read_each(scanner.parser, read_record, &scanner, &scanner.keyed->failed);
    return true;
}
CPU_CLONES(bool, read_records, (Scanner scanner), (scanner))

/* Once for each text. NULL on failure. */
static const uint64_t *mark_special(Keyed *keyed) {
    static const uint8_t bytes[SCAN_MAX_BYTES] = {'"', '\\', '"', '\\'};
    const Parser *parser = keyed->parser;
    uint64_t *bitmap = (void *)buffer_reserve(&keyed->bitmap, scan_words(parser->text.size) * sizeof *bitmap);
    if (!bitmap) {
        (void)error_memory(keyed->error);
        return NULL;
    }
    if (keyed->marked_text != parser->texts)
        scan_kernels()->mark_any(parser->text, bytes, true, bitmap);
    keyed->marked_text = parser->texts;
    return bitmap;
}

static bool split(Parser *parser, Error *error) {
    Keyed *keyed = keyed_begin(parser, error);
    const uint64_t *special = keyed ? mark_special(keyed) : NULL;
    return special && read_records((Scanner){parser, keyed, parser->text.data, special}) && keyed_end(keyed);
}

/* A comma and a quote cannot stand together in a string, and only a brace leads to another object's keys. */
static bool is_own_key(Slice record, Slice key) {
    const uint8_t *opening = record.data;
    if (*opening == '{' && (key.data == opening + 1 || (key.data > opening && key.data[-1] == ',' &&
                                                        !memchr(opening + 1, '{', (size_t)(key.data - opening - 1)))))
        return true;
    JsonItems items = json_items(record);
    Slice other = {0}, value;
    while (items.is_object && other.data != key.data && json_next(&items, &other, &value))
        continue;
    return other.data == key.data;
}

static inline int64_t glance_at(Glance *glance, Slice record, Slice key) {
    const uint8_t *end = record.data + record.size, *colon = json_skip_blanks(key.data + key.size, end);
    const uint8_t *value = colon < end && *colon == ':' ? json_skip_blanks(colon + 1, end) : end;
    if (value == end || !is_own_key(record, key))
        return NO_TIME;
    size_t quoted = *value == '"';
    const uint8_t *stop = quoted ? memchr(value + 1, '"', (size_t)(end - value - 1)) : json_skip_value(value, end);
    return stop ? times_read_seconds(&glance->times, slice_between(value + quoted, stop)) : NO_TIME;
}

static void glance(Glance *glance, Sight sight) { glance_at_each_key(glance, sight, "\"", "\"", glance_at); }

const Format format_jsonl = {.name = "jsonl",
                             .endings = {".jsonl", ".ndjson", ".json"},
                             .is_log = true,
                             .start = keyed_start,
                             .split = split,
                             .glance = glance};
