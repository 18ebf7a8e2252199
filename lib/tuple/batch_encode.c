/*
 * Batches into frames. The pipe costs more than anything done here, so each column is sent as few bytes:
 * text end to end after its lengths, and integers as the narrowest differences from their minimum.
 */
#include "base/cpu.h"
#include "tuple/frame.h"

enum { COLUMN_HEADER_SIZE = 8, WIDTH_SHIFT = 4 };

static void pad(Buffer *out) { buffer_append_repeated(out, 0, (0 - out->size) % 8); }

#define NARROW(type) \
    for (size_t i = 0; i < count; i++) \
    ((type *)room)[i] = (type)((uint64_t)values[i] - (uint64_t)low)

ALWAYS_INLINE unsigned width_for(uint64_t range) {
    if (range > UINT32_MAX)
        return 8;
    if (range > UINT16_MAX)
        return 4;
    if (range > UINT8_MAX)
        return 2;
    return range ? 1 : 0;
}

/* Returns the width. */
ALWAYS_INLINE unsigned append_packed_body(Buffer *out, const int64_t *restrict values, size_t count) {
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        low = MIN(low, values[i]);
        high = MAX(high, values[i]);
    }
    unsigned width = width_for((uint64_t)high - (uint64_t)low);
    low = width == 8 ? 0 : low;
    buffer_append_number(out, (uint64_t)low, 8);
    void *restrict room = buffer_extend(out, width * count);
    if (room && width == 1)
        NARROW(uint8_t);
    else if (room && width == 2)
        NARROW(uint16_t);
    else if (room && width == 4)
        NARROW(uint32_t);
    else if (room && width == 8)
        memcpy(room, values, 8 * count);
    pad(out);
    return width;
}
CPU_CLONES(unsigned, append_packed, (Buffer * out, const int64_t *values, size_t count), (out, values, count))

/* Returns whether any selected row is null. */
static bool append_nulls(Buffer *out, const uint8_t *nulls, Selection selection) {
    uint8_t *room = nulls ? buffer_reserve(out, selection.count) : NULL, any = 0;
    if (!room)
        return false;
    for (uint32_t i = 0; i < selection.count; i++)
        any |= room[i] = nulls[selection.rows[i]];
    out->size += any ? selection.count : 0;
    pad(out);
    return any;
}

/* Null rows repeat another row's value, so they neither widen the range nor leak old memory. */
static void gather_words(const Vector *vector, Selection selection, int64_t *words) {
    const uint8_t *from = (const uint8_t *)vector->integers;
    uint32_t first = 0;
    while (first < selection.count && vector_is_null(vector, selection.rows[first]))
        first++;
    int64_t filler = first < selection.count ? (int64_t)load64(from + 8 * (size_t)selection.rows[first]) : 0;
    for (uint32_t i = 0; i < selection.count; i++) {
        size_t row = selection.rows[i];
        words[i] = vector_is_null(vector, (uint32_t)row) ? filler : (int64_t)load64(from + 8 * row);
    }
}

ALWAYS_INLINE unsigned append_texts_body(Buffer *out, const Vector *vector, Selection selection,
                                         int64_t *restrict lengths) {
    const Span *spans = vector->spans;
    const uint8_t *base = vector->base;
    size_t total = 0, count = selection.count;
    if (selection_is_dense(selection)) {
        for (size_t i = 0; i < count; i++)
            total += (size_t)(lengths[i] = (int64_t)(load64(&spans[i]) >> 32));
    } else {
        for (size_t i = 0; i < count; i++)
            total += (size_t)(lengths[i] = spans[selection.rows[i]].size);
    }
    unsigned width = append_packed(out, lengths, count);
    uint8_t *to = buffer_extend(out, total);
    /* A store that crosses a cache line costs double, so short values get narrow ones. */
    bool mostly_short = total <= 8 * count;
    for (size_t i = 0; to && total && i < count; i++) {
        Span span = spans[selection.rows[i]];
        if (mostly_short && LIKELY(span.size <= 8)) {
            store64(to, load64(base + span.start));
            to += span.size;
        } else if (UNLIKELY(span.size > KIB)) {
            to = mempcpy(to, base + span.start, span.size);
        } else {
            to = copy_padded(to, base + span.start, span.size);
        }
    }
    pad(out);
    return width;
}
CPU_CLONES(unsigned, append_texts, (Buffer * out, const Vector *vector, Selection selection, int64_t *lengths),
           (out, vector, selection, lengths))

/* The code that every selected row of a vector without values has, or 0 if they differ. */
static uint8_t common_null(const Vector *vector, Selection selection) {
    uint8_t code = vector->nulls[selection.rows[0]];
    for (uint32_t i = 1; i < selection.count; i++)
        if (vector->nulls[selection.rows[i]] != code)
            return 0;
    return code;
}

static bool append_column(Buffer *out, Vector vector, Selection selection, int64_t *words, Arena *scratch) {
    /* Each frame stands alone, so a dictionary is worth sending only if its entries repeat within the batch. */
    if (vector.layout == LAYOUT_CODES && vector.dictionary->count > selection.count / 4 &&
        !vector_flatten(&vector, selection, scratch))
        return false;
    size_t header = out->size;
    buffer_extend(out, COLUMN_HEADER_SIZE);
    uint8_t scale = vector.layout == LAYOUT_NULL ? common_null(&vector, selection) : vector.scale;
    bool skips_nulls = vector.layout == LAYOUT_OMITTED || (vector.layout == LAYOUT_NULL && scale);
    bool has_nulls = !skips_nulls && append_nulls(out, vector.nulls, selection);
    unsigned width = 0;
    if (vector.layout == LAYOUT_INTEGER && !has_nulls && selection_is_dense(selection)) {
        width = append_packed(out, vector.integers, selection.count);
    } else if (vector.layout == LAYOUT_INTEGER || vector.layout == LAYOUT_REAL) {
        gather_words(&vector, selection, words);
        width = append_packed(out, words, selection.count);
    } else if (vector.layout == LAYOUT_TEXT || vector.layout == LAYOUT_TAGGED) {
        width = append_texts(out, &vector, selection, words);
    } else if (vector.layout == LAYOUT_CODES) {
        for (uint32_t i = 0; i < selection.count; i++)
            words[i] = vector.codes[selection.rows[i]];
        width = append_packed(out, words, selection.count);
        buffer_append_number(out, vector.dictionary->count, 8);
        if (!append_column(out, vector.dictionary->values, selection_all(vector.dictionary->count), words, scratch))
            return false;
    }
    if (out->failed)
        return false;
    uint8_t *to = out->data + header;
    to[0] = (uint8_t)vector.layout;
    to[1] = vector.layout >= LAYOUT_INTEGER && vector.layout <= LAYOUT_TEXT ? (uint8_t)vector.kind : 0;
    to[2] = scale;
    to[3] = (uint8_t)(has_nulls | width << WIDTH_SHIFT);
    store32(to + 4, (uint32_t)(out->size - header - COLUMN_HEADER_SIZE));
    return true;
}

static bool append_rows(Buffer *out, const Batch *batch, Selection selection, Arena *scratch, Error *error) {
    ArenaMark mark = arena_mark(scratch);
    int64_t *words = ARENA_ARRAY(scratch, int64_t, selection.count);
    size_t begun = frame_begin(out);
    buffer_append_number(out, selection.count, 4);
    buffer_append_number(out, batch->schema->count, 4);
    bool appended = words;
    for (uint32_t i = 0; appended && i < batch->schema->count; i++)
        appended = append_column(out, batch->columns[i], selection, words, scratch);
    arena_rewind(scratch, mark);
    return appended ? frame_end(out, begun, FRAME_BATCH, error) : error_memory(error);
}

bool frame_append_batch(Buffer *out, const Batch *batch, Arena *scratch, Error *error) {
    uint32_t most = BATCH_MAX_CELLS / MAX(batch->schema->count, 1U);
    for (uint32_t done = 0; done < batch->selection.count; done += most) {
        Selection part = {batch->selection.rows + done, MIN(most, batch->selection.count - done)};
        if (!append_rows(out, batch, part, scratch, error))
            return false;
    }
    return true;
}

bool frame_append_without(Buffer *out, Slice payload, const Placement *placement, const bool *omitted, Error *error) {
    size_t begun = frame_begin(out);
    Cursor columns = cursor_over(payload);
    buffer_append_slice(out, cursor_take(&columns, 8));
    for (uint32_t i = 0; i < load32(payload.data + 4); i++) {
        Slice column = cursor_take(&columns, COLUMN_HEADER_SIZE + load32(columns.at + 4));
        if (omitted[placement->places[i]])
            buffer_append_number(out, LAYOUT_OMITTED, COLUMN_HEADER_SIZE);
        else
            buffer_append_slice(out, column);
    }
    return frame_end(out, begun, FRAME_BATCH, error);
}
