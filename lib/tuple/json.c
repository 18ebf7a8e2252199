#include "tuple/json.h"

#include "base/bits.h"
#include "base/scan.h"
#include "base/text.h"

/* A square bracket differs from its curly one in one bit, and each closer is two after its opener. */
ALWAYS_INLINE bool is_opener(uint8_t byte) { return (byte | 0x20) == '{'; }

ALWAYS_INLINE uint8_t closer_of(uint8_t opener) { return opener + 2; }

/* Four digits, or -1. */
static int32_t read_hex(const uint8_t *at, const uint8_t *end) {
    int32_t code = 0;
    for (int i = 0; i < 4; i++) {
        if (at + i >= end || hex_value(at[i]) < 0)
            return -1;
        code = code * 16 + hex_value(at[i]);
    }
    return code;
}

/* The next quote, backslash or control character, sixteen bytes at a time. May lie past the end. */
ALWAYS_INLINE const uint8_t *find_special(const uint8_t *at, const uint8_t *end) {
    for (; at < end; at += sizeof(Bytes)) {
        Bytes bytes = *(const Bytes *)at;
        size_t first = bytes_first_set((Bytes)((bytes == '"') | (bytes == '\\') | (bytes < ' ')));
        if (first < sizeof(Bytes))
            return at + first;
    }
    return at;
}

/* From the first special byte of a string on. */
static const uint8_t *skip_escapes(const uint8_t *at, const uint8_t *end) {
    for (; at < end; at = find_special(at + 2, end)) {
        if (*at == '"')
            return at + 1;
        if (*at != '\\' || at + 1 == end)
            break;
        bool is_known = at[1] == 'u' ? read_hex(at + 2, end) >= 0 : at[1] && strchr("\"\\/bfnrt", at[1]);
        if (!is_known)
            break;
    }
    return NULL;
}

ALWAYS_INLINE const uint8_t *skip_string(const uint8_t *at, const uint8_t *end) {
    if (at >= end || *at != '"')
        return NULL;
    at = find_special(at + 1, end);
    return LIKELY(at < end && *at == '"') ? at + 1 : skip_escapes(at, end);
}

const uint8_t *json_skip_string(const uint8_t *at, const uint8_t *end) { return skip_string(at, end); }

ALWAYS_INLINE const uint8_t *skip_digits(const uint8_t *at, const uint8_t *end) {
    const uint8_t *start = at;
    while (at < end && is_digit(*at))
        at++;
    return at > start ? at : NULL;
}

ALWAYS_INLINE const uint8_t *skip_number(const uint8_t *at, const uint8_t *end) {
    at += at < end && *at == '-';
    at = at < end && *at == '0' ? at + 1 : skip_digits(at, end);
    if (at && at < end && *at == '.')
        at = skip_digits(at + 1, end);
    if (at && at < end && (*at | 0x20) == 'e') {
        bool has_sign = at + 1 < end && (at[1] == '+' || at[1] == '-');
        at = skip_digits(at + (has_sign ? 2 : 1), end);
    }
    return at;
}

const uint8_t *json_skip_number(const uint8_t *at, const uint8_t *end) { return skip_number(at, end); }

ALWAYS_INLINE const uint8_t *skip_scalar(const uint8_t *at, const uint8_t *end) {
    if (*at == '"')
        return skip_string(at, end);
    if (*at <= '9')
        return skip_number(at, end);
    Slice word = slice_of(*at == 't' ? "true" : *at == 'f' ? "false" : "null");
    return slice_starts_with(slice_between(at, end), word) ? at + word.size : NULL;
}

/* Keys repeat from record to record, so a branch for each byte is foreseen, and the processor can run ahead. */
ALWAYS_INLINE const uint8_t *skip_name(const uint8_t *at, const uint8_t *end) {
    if (at < end && *at == '"') {
#pragma GCC unroll 12
        for (size_t size = 1; size <= 12; size++) {
            if (at[size] == '"')
                return at + size < end ? at + size + 1 : NULL;
            if (at[size] < ' ' || at[size] == '\\')
                break;
        }
    }
    return skip_string(at, end);
}

/* Up to the value, or to the end if the key is not valid. */
ALWAYS_INLINE const uint8_t *skip_key(const uint8_t *at, const uint8_t *end) {
    at = skip_name(at, end);
    at = at ? json_skip_blanks(at, end) : end;
    return at < end && *at == ':' ? json_skip_blanks(at + 1, end) : end;
}

/* Each round starts at a value, and passes over an opener, or else over a scalar and the closers after it. */
static const uint8_t *skip_value(const uint8_t *at, const uint8_t *end, size_t most_depth) {
    uint8_t closers[JSON_MAX_DEPTH];
    size_t depth = 0;
    for (at = json_skip_blanks(at, end); at < end; at = closers[depth - 1] == '}' ? skip_key(at, end) : at) {
        if (is_opener(*at)) {
            if (depth == most_depth)
                return NULL;
            closers[depth++] = closer_of(*at);
            at = json_skip_blanks(at + 1, end);
            if (at == end || *at != closers[depth - 1])
                continue;
        } else if (!(at = skip_scalar(at, end))) {
            return NULL;
        }
        for (; depth && (at = json_skip_blanks(at, end)) < end && *at == closers[depth - 1]; at++)
            depth--;
        if (!depth)
            return at;
        if (at == end || *at != ',')
            return NULL;
        at = json_skip_blanks(at + 1, end);
    }
    return NULL;
}

const uint8_t *json_skip_value(const uint8_t *at, const uint8_t *end) { return skip_value(at, end, JSON_MAX_DEPTH); }

enum { HIGH_SURROGATES = 0xd800, LOW_SURROGATES = 0xdc00, SURROGATE_COUNT = 0x400, REPLACEMENT_CHARACTER = 0xfffd };

static bool is_surrogate(int32_t code, int32_t first) { return code >= first && code < first + SURROGATE_COUNT; }

/* Given the code of the \u escape before `*at`. Takes a second escape if the two make a pair. */
static uint32_t finish_character(int32_t code, const uint8_t **at, const uint8_t *end) {
    if (!is_surrogate(code, HIGH_SURROGATES))
        return is_surrogate(code, LOW_SURROGATES) ? REPLACEMENT_CHARACTER : (uint32_t)code;
    int32_t low = slice_starts_with(slice_between(*at, end), slice_of("\\u")) ? read_hex(*at + 2, end) : -1;
    if (!is_surrogate(low, LOW_SURROGATES))
        return REPLACEMENT_CHARACTER;
    *at += 6;
    return (uint32_t)(0x10000 + (code - HIGH_SURROGATES) * SURROGATE_COUNT + (low - LOW_SURROGATES));
}

uint8_t *json_unescape(uint8_t *to, Slice inside) {
    static const uint8_t meanings[128] = {['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    const uint8_t *at = inside.data, *end = at + inside.size;
    for (const uint8_t *escape; (escape = memchr(at, '\\', (size_t)(end - at))) && escape + 1 < end;) {
        to = mempcpy(to, at, (size_t)(escape - at));
        int32_t code = escape[1] == 'u' ? read_hex(escape + 2, end) : -1;
        at = escape + (code < 0 ? 2 : 6);
        if (code < 0)
            *to++ = meanings[escape[1] & 0x7f] ? meanings[escape[1] & 0x7f] : escape[1];
        else
            to = text_put_character(to, finish_character(code, &at, end));
    }
    return mempcpy(to, at, (size_t)(end - at));
}

bool json_to_value(Slice text, Value *value, Arena *arena) {
    uint8_t lead = text.data[0];
    if (lead != '"') {
        if (lead == 'n')
            *value = value_null(false);
        else if (lead == 't' || lead == 'f')
            *value = value_boolean(lead == 't');
        else
            *value = value_text(is_opener(lead) ? KIND_JSON : KIND_UNTYPED, text);
        return true;
    }
    *value = value_text(KIND_STRING, (Slice){text.data + 1, text.size - 2});
    const uint8_t *end = text.data + text.size;
    bool is_plain = text.size <= 32 ? find_special(text.data + 1, end) == end - 1 : !memchr(text.data, '\\', text.size);
    if (is_plain)
        return true;
    uint8_t *room = arena_allocate(arena, text.size);
    if (room)
        value->text = slice_between(room, json_unescape(room, value->text));
    return room;
}

/* Given the marks of 64 bytes and the depth before them: the place of the closer that brings it to 0, or -1. */
ALWAYS_INLINE int find_last_closer(CpuLevel level, uint64_t opening, uint64_t closing, int depth) {
    /* Each opener before a candidate rules out one more closer. */
    for (int needed = MAX(depth, 1); needed <= __builtin_popcountll(closing);) {
        unsigned place = bits_select(level, closing, (unsigned)needed - 1);
        int opened = depth + __builtin_popcountll(opening & ((UINT64_C(1) << place) - 1));
        if (opened <= needed)
            return (int)place;
        needed = opened;
    }
    return -1;
}

enum { QUOTES, ESCAPES, OPENERS, CLOSERS, MARK_COUNT };

typedef struct {
    uint64_t in_string;
    int depth;
    bool has_escape; /* which may hide a quote, so that the marks cannot tell */
} Passing;

/* In text that is taken to be valid, it is enough to count the brackets outside strings. Returns 0, or their end. */
ALWAYS_INLINE size_t pass_marks(CpuLevel level, uint64_t *const *marks, size_t from, size_t end, Passing *passing) {
    for (uint64_t i = from / 64, wanted = UINT64_MAX << from % 64; 64 * i < end; i++, wanted = UINT64_MAX) {
        uint64_t inside = bits_prefix_xor(level, marks[QUOTES][i] & wanted) ^ passing->in_string;
        uint64_t opening = marks[OPENERS][i] & wanted & ~inside, closing = marks[CLOSERS][i] & wanted & ~inside;
        int last = find_last_closer(level, opening, closing, passing->depth);
        passing->has_escape = marks[ESCAPES][i] & wanted & (last < 0 ? UINT64_MAX : (UINT64_C(1) << last) - 1);
        if (passing->has_escape || last >= 0)
            return passing->has_escape || 64 * i + last >= end ? 0 : 64 * i + last + 1;
        passing->in_string = 0 - (inside >> 63);
        passing->depth += __builtin_popcountll(opening) - __builtin_popcountll(closing);
    }
    return 0;
}

static void mark_brackets(Slice text, uint8_t opener, uint64_t *const *marks) {
    scan_kernels()->mark(text, (const uint8_t[]){'"', '\\', opener, closer_of(opener)}, MARK_COUNT, marks);
}

ALWAYS_INLINE const uint8_t *pass_nested_body(CpuLevel level, const uint8_t *start, const uint8_t *end,
                                              const JsonMarks *known) {
    enum { WORDS = 4, SIZE = 64 * WORDS };
    Passing passing = {0};
    size_t stop;
    if (known) {
        const uint8_t *base = known->region.data;
        if ((stop = pass_marks(level, known->bitmaps, (size_t)(start - base), (size_t)(end - base), &passing)))
            return base + stop;
    }
    uint64_t room[MARK_COUNT][WORDS + 2], *const marks[] = {room[0], room[1], room[2], room[3]};
    for (const uint8_t *at = start; !known && at < end && !passing.has_escape; at += SIZE) {
        Slice part = {at, MIN((size_t)(end - at), (size_t)SIZE)};
        mark_brackets(part, *start, marks);
        if ((stop = pass_marks(level, marks, 0, part.size, &passing)))
            return at + stop;
    }
    return passing.has_escape ? json_skip_value(start, end) : NULL;
}
CPU_CLONES_BY_LEVEL(const uint8_t *, pass_nested, (const uint8_t *start, const uint8_t *end, const JsonMarks *known),
                    (start, end, known))

/* NULL if they cannot be had. */
static const JsonMarks *fill_marks(JsonMarks *marks, Arena *arena) {
    const size_t words = scan_words(marks->region.size);
    uint64_t *all = ARENA_ARRAY(arena, uint64_t, MARK_COUNT * words);
    if (!all)
        return NULL;
    for (size_t k = 0; k < MARK_COUNT; k++)
        marks->bitmaps[k] = all + k * words;
    mark_brackets(marks->region, '{', marks->bitmaps);
    return marks;
}

ALWAYS_INLINE const uint8_t *pass_value(const uint8_t *at, const uint8_t *end, const JsonSearch *search, Arena *arena) {
    if (!is_opener(*at))
        return skip_scalar(at, end);
    if (search->checks)
        return skip_value(at, end, JSON_MAX_DEPTH - 1);
    JsonMarks *marks = *at == '{' ? search->marks : NULL;
    return pass_nested(at, end, marks && !marks->bitmaps[0] ? fill_marks(marks, arena) : marks);
}

JsonItems json_items(Slice text) {
    const uint8_t *end = text.data + text.size, *at = json_skip_blanks(text.data, end);
    bool nested = at < end && is_opener(*at);
    return (JsonItems){nested ? at + 1 : end, end, nested && *at == '{'};
}

ALWAYS_INLINE bool take_item(JsonItems *items, Slice *key, Slice *value, const JsonSearch *search, Arena *arena) {
    const uint8_t *end = items->end, *at = json_skip_blanks(items->at, end);
    if (items->is_object) {
        const uint8_t *key_end = skip_name(at, end), *colon = key_end ? json_skip_blanks(key_end, end) : end;
        if (colon == end || *colon != ':')
            return false;
        *key = slice_between(at, key_end);
        at = json_skip_blanks(colon + 1, end);
    }
    if (at == end)
        return false;
    const uint8_t *value_end = pass_value(at, end, search, arena);
    if (!value_end)
        return false;
    *value = slice_between(at, value_end);
    at = json_skip_blanks(value_end, end);
    items->at = at < end && *at == ',' ? at + 1 : end;
    return true;
}

bool json_next(JsonItems *items, Slice *key, Slice *value) {
    return take_item(items, key, value, &(JsonSearch){0}, NULL);
}

/* An escape makes a key longer than its name, and only such a key needs decoding. */
ALWAYS_INLINE Slice read_key(Slice key, Slice name, Arena *arena) {
    Value decoded = {0};
    if (key.size < name.size + 2 || find_special(key.data + 1, key.data + key.size) == key.data + key.size - 1)
        return (Slice){key.data + 1, key.size - 2};
    return json_to_value(key, &decoded, arena) ? decoded.text : (Slice){0};
}

bool json_find_member(Slice text, JsonSearch *search, Arena *arena) {
    const Slice name = search->name;
    JsonItems items = json_items(text);
    Slice key, value = {0};
    bool is_exact = false;
    search->found = (Slice){0};
    while (items.is_object && take_item(&items, &key, &value, search, arena)) {
        key = read_key(key, name, arena);
        if (!key.data)
            return false;
        if (key.size != name.size)
            continue;
        bool is_same = equal_padded(key.data, name.data, name.size);
        if (is_same || (search->ignores_case && !is_exact && slice_equal_ignoring_case(key, name)))
            search->found = value;
        is_exact |= is_same;
    }
    const uint8_t *closer = value.size ? json_skip_blanks(value.data + value.size, items.end) : items.end;
    search->is_valid =
        search->checks && (closer < items.end && *closer == '}' ? json_skip_blanks(closer + 1, items.end) == items.end
                                                                : json_only_value(text).size > 0);
    return true;
}
