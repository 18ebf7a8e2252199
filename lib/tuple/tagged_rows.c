/* Turns rows of tagged values back into columns. */
#include "tuple/tagged.h"

static inline Value peek(const uint8_t *bytes, Span rest, uint32_t *size) {
    Cursor cursor = cursor_over((Slice){bytes + rest.start, rest.size});
    Value value = rest.size ? value_decode(&cursor) : value_null(true);
    *size = rest.size - (uint32_t)cursor_left(&cursor);
    return value;
}

/* Each of these sets the values' sizes, and is false unless all are of the column's kind. */

static bool take_texts(const uint8_t *bytes, const Span *rests, uint32_t rows, Kind kind, Span *spans,
                       uint32_t *sizes) {
    const unsigned wanted = tag_for_short(kind);
    for (uint32_t row = 0; row < rows; row++) {
        unsigned tag = bytes[rests[row].start];
        if (LIKELY(rests[row].size && wanted && (tag & TAG_SHORT_STRING) == wanted)) {
            spans[row] = (Span){rests[row].start + 1, tag % SHORT_LIMIT};
            sizes[row] = 1 + tag % SHORT_LIMIT;
            continue;
        }
        Value value = peek(bytes, rests[row], &sizes[row]);
        if (value.kind != kind)
            return false;
        spans[row] = (Span){(uint32_t)(value.text.data - bytes), (uint32_t)value.text.size};
    }
    return true;
}

static bool take_integers(const uint8_t *bytes, const Span *rests, uint32_t rows, Kind kind, int64_t *integers,
                          uint32_t *sizes) {
    const uint32_t head_size = 1 + kind_has_scale(kind);
    const uint64_t head = load_short(bytes + rests[0].start, head_size);
    for (uint32_t row = 0; row < rows; row++) {
        const uint8_t *at = bytes + rests[row].start;
        uint64_t number;
        unsigned size = tagged_read_varint(at + head_size, &number);
        if (!rests[row].size || load_short(at, head_size) != head || !size)
            return false;
        integers[row] = (int64_t)zigzag_decode(number);
        sizes[row] = head_size + size;
    }
    return true;
}

static bool take_any(const uint8_t *bytes, const Span *rests, uint32_t rows, bool is_open, Vector *column,
                     uint32_t *sizes, Arena *arena) {
    Value *values = ARENA_ARRAY(arena, Value, rows);
    for (uint32_t row = 0; values && row < rows; row++) {
        values[row] = peek(bytes, rests[row], &sizes[row]);
        values[row].absent &= is_open;
    }
    return values && vector_from_values(column, values, selection_all(rows), arena);
}

bool tagged_take_column(const uint8_t *bytes, Span *rests, uint32_t rows, bool is_open, Vector *column, Arena *arena) {
    uint32_t *sizes = ARENA_ARRAY(arena, uint32_t, rows);
    void *words = ARENA_ARRAY(arena, int64_t, rows);
    if (!sizes || !words)
        return false;
    Value first = peek(bytes, rests[0], sizes);
    if (kind_is_text(first.kind) && take_texts(bytes, rests, rows, first.kind, words, sizes))
        *column = (Vector){.layout = LAYOUT_TEXT, .kind = first.kind, .spans = words, .base = bytes};
    else if (kind_is_counted(first.kind) && !first.wide && take_integers(bytes, rests, rows, first.kind, words, sizes))
        *column = (Vector){.layout = LAYOUT_INTEGER, .kind = first.kind, .scale = first.scale, .integers = words};
    else if (!take_any(bytes, rests, rows, is_open, column, sizes, arena))
        return false;
    for (uint32_t row = 0; row < rows; row++)
        rests[row] = (Span){rests[row].start + sizes[row], rests[row].size - sizes[row]};
    return true;
}
