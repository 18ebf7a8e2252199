/* Shortcuts through the tagged encoding, which take the usual kinds in a few steps. */
#ifndef TUPLE_TAGGED_H
#define TUPLE_TAGGED_H

#include "tuple/vector.h"

enum { WORD_VARINT_BITS = 56 };

/* A varint of up to eight bytes, written as one word: a loop would mispredict on its size. */
static inline uint8_t *tagged_put_varint(uint8_t *to, uint64_t value) {
    unsigned last = (unsigned)(63 - __builtin_clzll(value | 1)) / 7;
    value = (value & 0xfffffff) | (value >> 28) << 32;
    value = (value & UINT64_C(0x00003fff00003fff)) | (value & UINT64_C(0x0fffc0000fffc000)) << 2;
    value = (value & UINT64_C(0x007f007f007f007f)) | (value & UINT64_C(0x3f803f803f803f80)) << 1;
    store64(to, value | (UINT64_C(0x8080808080808080) & ((UINT64_C(1) << 8 * last) - 1)));
    return to + last + 1;
}

/* The reverse, in padded memory. Returns the size, or 0 if that is over eight. */
static inline unsigned tagged_read_varint(const uint8_t *at, uint64_t *value) {
    uint64_t word = load64(at), lasts = ~word & UINT64_C(0x8080808080808080);
    word &= lasts ^ (lasts - 1);
    word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
    word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
    *value = (uint32_t)word | (word >> 32) << 28;
    return lasts ? (unsigned)__builtin_ctzll(lasts) / 8 + 1 : 0;
}

/* As value_decode, for loops over the items of a nested value, which is padded. */
static inline Value tagged_take(Cursor *items) {
    const unsigned tag = cursor_left(items) ? *items->at : KIND_NULL;
    if (tag >= TAG_SHORT_STRING)
        return value_text(KIND_STRING, cursor_take(items, cursor_byte(items) % SHORT_LIMIT));
    uint64_t number = 0;
    const unsigned size = tag == KIND_INT || tag == KIND_LONG ? tagged_read_varint(items->at + 1, &number) : 0;
    if (!size || size >= cursor_left(items) || (tag == KIND_INT && number > UINT32_MAX))
        return value_decode(items);
    items->at += 1 + size;
    return value_counted((Kind)tag, (int64_t)zigzag_decode(number), 0);
}

/* As value_encode. The vector is best flattened first. */
static inline void tagged_append(Buffer *out, const Vector *vector, uint32_t row) {
    uint8_t *to = vector_is_null(vector, row) ? NULL : buffer_reserve(out, 1 + SHORT_LIMIT);
    if (to && vector->layout == LAYOUT_TEXT && tag_for_short(vector->kind) && vector->spans[row].size < SHORT_LIMIT) {
        /* Text is padded, and a copy of a fixed size has no branches to mispredict. */
        Slice text = vector_text(vector, row);
        *to = (uint8_t)(tag_for_short(vector->kind) | text.size);
        memcpy(to + 1, text.data, SHORT_LIMIT);
        out->size += 1 + text.size;
    } else if (to && vector->layout == LAYOUT_INTEGER && !(zigzag_encode(vector->integers[row]) >> WORD_VARINT_BITS)) {
        uint64_t number = (uint64_t)zigzag_encode(vector->integers[row]);
        store16(to, (uint16_t)(vector->kind | vector->scale << 8));
        buffer_end_at(out, tagged_put_varint(to + 1 + kind_has_scale(vector->kind), number));
    } else {
        Value value = vector_get(vector, row);
        value_encode(out, &value);
    }
}

/*
 * Makes a column of the first tagged value in each of `rests`, which are places in the padded `bytes` and move on past
 * it. An empty one gives a null, which is absent if the schema `is_open`. The column borrows the bytes.
 */
bool tagged_take_column(const uint8_t *bytes, Span *rests, uint32_t rows, bool is_open, Vector *column, Arena *arena);

#endif
