/* Turns a vector's values into tagged ones and back, with the usual kinds taken in a few steps. */
#ifndef COLSCAN_CELLS_H
#define COLSCAN_CELLS_H

#include "tuple/vector.h"

enum { WORD_VARINT_BITS = 56 };

/* A varint of up to eight bytes, written as one word: a loop would mispredict on its size. */
static inline uint8_t *cells_put_varint(uint8_t *to, uint64_t value) {
    unsigned last = (unsigned)(63 - __builtin_clzll(value | 1)) / 7;
    value = (value & 0xfffffff) | (value >> 28) << 32;
    value = (value & UINT64_C(0x00003fff00003fff)) | (value & UINT64_C(0x0fffc0000fffc000)) << 2;
    value = (value & UINT64_C(0x007f007f007f007f)) | (value & UINT64_C(0x3f803f803f803f80)) << 1;
    store64(to, value | (UINT64_C(0x8080808080808080) & ((UINT64_C(1) << 8 * last) - 1)));
    return to + last + 1;
}

/* As value_encode. The vector is best flattened first. */
static inline void cells_append(Buffer *out, const Vector *vector, uint32_t row) {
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
        buffer_end_at(out, cells_put_varint(to + 1 + kind_has_scale(vector->kind), number));
    } else {
        Value value = vector_get(vector, row);
        value_encode(out, &value);
    }
}

/*
 * Makes a column of the first tagged value in each of `rests`, which are places in the padded `bytes` and move on past
 * it. An empty one gives a null, which is absent if the schema `is_open`. The column borrows the bytes.
 */
bool cells_take_column(const uint8_t *bytes, Span *rests, uint32_t rows, bool is_open, Vector *column, Arena *arena);

#endif
