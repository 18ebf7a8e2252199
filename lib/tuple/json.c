#include "tuple/json.h"

#include "base/cpu.h"
#include "base/scan.h"
#include "base/text.h"

static int32_t read_hex(const uint8_t *at, const uint8_t *end) {
    int32_t code = 0;
    for (int i = 0; i < 4; i++) {
        if (at + i >= end || hex_value(at[i]) < 0)
            return -1;
        code = code * 16 + hex_value(at[i]);
    }
    return code;
}

/* The next quote, backslash or control character, eight bytes at a time. May lie past the end. */
ALWAYS_INLINE const uint8_t *find_special(const uint8_t *at, const uint8_t *end) {
    const uint64_t ones = UINT64_MAX / 255;
    for (; at < end; at += 8) {
        uint64_t word = load64(at);
        uint64_t found =
            (((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones) | (word - ones * ' ')) & ~word & ones * 0x80;
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
    return at;
}

/* From the first special byte of a string on. */
static const uint8_t *skip_escapes(const uint8_t *at, const uint8_t *end) {
    for (; at < end; at = find_special(at + 2, end)) {
        if (*at == '"')
            return at + 1;
        if (*at != '\\' || at + 1 == end ||
            !(at[1] == 'u' ? read_hex(at + 2, end) >= 0 : at[1] && strchr("\"\\/bfnrt", at[1])))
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
    if (at && at < end && (*at | 0x20) == 'e')
        at = skip_digits(at + 1 + (at + 1 < end && (at[1] == '+' || at[1] == '-')), end);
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

/* Up to the value. */
ALWAYS_INLINE const uint8_t *skip_key(const uint8_t *at, const uint8_t *end) {
    at = skip_name(at, end);
    at = at ? json_skip_blanks(at, end) : end;
    return at < end && *at == ':' ? json_skip_blanks(at + 1, end) : end;
}

const uint8_t *json_skip_value(const uint8_t *at, const uint8_t *end) {
    uint8_t closers[JSON_MAX_DEPTH];
    size_t depth = 0;
    for (at = json_skip_blanks(at, end); at < end; at = closers[depth - 1] == '}' ? skip_key(at, end) : at) {
        if ((*at | 0x20) == '{') {
            if (depth == JSON_MAX_DEPTH)
                return NULL;
            closers[depth++] = *at + 2;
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

uint8_t *json_unescape(uint8_t *to, Slice inside) {
    static const uint8_t meanings[128] = {['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    const uint8_t *at = inside.data, *end = at + inside.size;
    for (const uint8_t *escape; (escape = memchr(at, '\\', (size_t)(end - at))) && escape + 1 < end;) {
        to = mempcpy(to, at, (size_t)(escape - at));
        int32_t code = escape[1] == 'u' ? read_hex(escape + 2, end) : -1;
        at = escape + (code < 0 ? 2 : 6);
        if (code < 0) {
            *to++ = meanings[escape[1] & 0x7f] ? meanings[escape[1] & 0x7f] : escape[1];
            continue;
        }
        int32_t low = code >> 10 == 0x36 && end - at >= 6 && at[0] == '\\' && at[1] == 'u' ? read_hex(at + 2, end) : -1;
        if (low >> 10 == 0x37) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            at += 6;
        }
        to = text_put_character(to, code >> 11 == 0x1b ? 0xfffd : (uint32_t)code);
    }
    return mempcpy(to, at, (size_t)(end - at));
}

bool json_to_value(Slice text, Value *value, Arena *arena) {
    uint8_t lead = text.data[0];
    if (lead != '"') {
        *value = lead == 'n'                  ? (Value){0}
                 : lead == 't' || lead == 'f' ? value_boolean(lead == 't')
                                              : value_text(lead == '{' || lead == '[' ? KIND_JSON : KIND_UNTYPED, text);
        return true;
    }
    *value = value_text(KIND_STRING, (Slice){text.data + 1, text.size - 2});
    if (text.size <= 32 ? find_special(text.data + 1, text.data + text.size) == text.data + text.size - 1
                        : !memchr(text.data, '\\', text.size))
        return true;
    uint8_t *room = arena_allocate(arena, text.size);
    if (room)
        value->text = slice_between(room, json_unescape(room, value->text));
    return room;
}

/* In text that is taken to be valid, it is enough to count the brackets outside strings. */
ALWAYS_INLINE const uint8_t *pass_nested_body(const uint8_t *start, const uint8_t *end) {
    enum { WORDS = 4, SIZE = 64 * WORDS };
    uint64_t quotes[WORDS + 2], escapes[WORDS + 2], openers[WORDS + 2], closers[WORDS + 2], in_string = 0;
    const uint8_t bytes[] = {'"', '\\', *start, *start + 2};
    int64_t depth = 0;
    for (const uint8_t *at = start; at < end; at += SIZE) {
        Slice part = {at, MIN((size_t)(end - at), (size_t)SIZE)};
        scan_kernels()->mark(part, bytes, COUNT_OF(bytes), (uint64_t *const[]){quotes, escapes, openers, closers});
        for (size_t i = 0; 64 * i < part.size; i++) {
            if (escapes[i])
                return json_skip_value(start, end);
            uint64_t inside = scan_prefix_xor(quotes[i]) ^ in_string;
            in_string = 0 - (inside >> 63);
            uint64_t opening = openers[i] & ~inside, closing = closers[i] & ~inside;
            /* The nth closer ends it if n is the depth plus the openers before it. */
            for (uint64_t left = closing, nth = 1; left && __builtin_popcountll(closing) >= depth;
                 left &= left - 1, nth++)
                if ((int64_t)nth == depth + __builtin_popcountll(opening & (left ^ (left - 1))))
                    return at + 64 * i + __builtin_ctzll(left) + 1;
            depth += __builtin_popcountll(opening) - __builtin_popcountll(closing);
        }
    }
    return NULL;
}
CPU_CLONES(const uint8_t *, pass_nested, (const uint8_t *start, const uint8_t *end), (start, end))

JsonItems json_items(Slice text) {
    const uint8_t *end = text.data + text.size, *at = json_skip_blanks(text.data, end);
    bool nested = at < end && (*at == '{' || *at == '[');
    return (JsonItems){nested ? at + 1 : end, end, nested && *at == '{'};
}

bool json_next(JsonItems *items, Slice *key, Slice *value) {
    const uint8_t *end = items->end, *at = json_skip_blanks(items->at, end);
    if (items->is_object) {
        const uint8_t *key_end = skip_name(at, end), *colon = key_end ? json_skip_blanks(key_end, end) : end;
        if (colon == end)
            return false;
        *key = slice_between(at, key_end);
        at = json_skip_blanks(colon + 1, end);
    }
    const uint8_t *value_end = at == end ? NULL : (*at | 0x20) == '{' ? pass_nested(at, end) : skip_scalar(at, end);
    if (!value_end)
        return false;
    *value = slice_between(at, value_end);
    at = json_skip_blanks(value_end, end);
    items->at = at < end && *at == ',' ? at + 1 : end;
    return true;
}
