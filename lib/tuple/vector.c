#include "tuple/vector.h"

#include <pthread.h>
#include <stdatomic.h>

static uint32_t counting[BATCH_MAX_ROWS], zero_codes[BATCH_MAX_ROWS];
static uint8_t all_null[2][BATCH_MAX_ROWS];

/* Filled only as far as needed, since a small job should not pay for touching it all. */
Selection selection_all(uint32_t count) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static _Atomic uint32_t filled;
    if (count > filled) {
        pthread_mutex_lock(&lock);
        for (uint32_t row = filled; row < count; row++)
            counting[row] = row;
        filled = MAX(filled, count);
        pthread_mutex_unlock(&lock);
    }
    return (Selection){counting, count};
}

uint32_t batch_row_limit(uint32_t columns) { return MAX(MIN(128 * 1024 / MAX(columns, 1U), 4096U), 8U); }

uint64_t dictionary_new_identity(void) {
    static _Atomic uint64_t last;
    return ++last;
}

static void fill_nulls(void) {
    memset(all_null[0], NULL_PLAIN, BATCH_MAX_ROWS);
    memset(all_null[1], NULL_ABSENT, BATCH_MAX_ROWS);
}

Vector vector_null(bool absent) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_nulls);
    return (Vector){.layout = LAYOUT_NULL, .nulls = all_null[absent]};
}

bool vector_constant(Vector *vector, const Value *value, Arena *arena) {
    if (value->kind == KIND_NULL) {
        *vector = vector_null(value->absent);
        return true;
    }
    Dictionary *dictionary = ARENA_ARRAY(arena, Dictionary, 1);
    if (!dictionary || !vector_from_values(&dictionary->values, value, selection_all(1), arena))
        return false;
    dictionary->count = 1;
    dictionary->identity = dictionary_new_identity();
    *vector = (Vector){.layout = LAYOUT_CODES, .codes = zero_codes, .dictionary = dictionary};
    return true;
}

static Layout layout_of(const Value *value) {
    if (kind_is_text(value->kind))
        return LAYOUT_TEXT;
    if (kind_is_real(value->kind))
        return LAYOUT_REAL;
    return !value_has_text(value) && number_fits_long(value->integer) ? LAYOUT_INTEGER : LAYOUT_TAGGED;
}

static bool fill_spans(Vector *vector, Span *spans, const Value *values, Selection selection, size_t text_size,
                       Arena *arena) {
    /* The room is enough for the longest encoding of every value, so this buffer never grows. */
    size_t room = text_size + (vector->layout == LAYOUT_TAGGED ? (2 + VARINT_MAX) * (size_t)selection.count : 0) + 1;
    Buffer text = {.data = room < UINT32_MAX ? arena_allocate(arena, room) : NULL, .capacity = room};
    if (!text.data)
        return false;
    for (uint32_t i = 0; i < selection.count; i++) {
        size_t start = text.size;
        if (values[i].kind != KIND_NULL && vector->layout == LAYOUT_TAGGED)
            value_encode(&text, &values[i]);
        else if (values[i].kind != KIND_NULL)
            buffer_append_slice(&text, values[i].text);
        spans[selection.rows[i]] = (Span){(uint32_t)start, (uint32_t)(text.size - start)};
    }
    vector->spans = spans;
    vector->base = text.data;
    return true;
}

static bool fill_nulls_of(Vector *vector, const Value *values, Selection selection, Arena *arena) {
    uint8_t *nulls = arena_allocate(arena, selection_extent(selection));
    for (uint32_t i = 0; nulls && i < selection.count; i++)
        nulls[selection.rows[i]] = values[i].kind != KIND_NULL ? 0 : values[i].absent ? NULL_ABSENT : NULL_PLAIN;
    vector->nulls = nulls;
    return nulls;
}

bool vector_from_values(Vector *vector, const Value *values, Selection selection, Arena *arena) {
    Vector made = {.layout = LAYOUT_NULL};
    size_t text_size = 0;
    bool has_nulls = !selection.count;
    for (const Value *value = values; value < values + selection.count; value++) {
        has_nulls |= value->kind == KIND_NULL;
        if (value->kind == KIND_NULL)
            continue;
        Layout layout = layout_of(value);
        text_size += value_has_text(value) ? value->text.size : 0;
        if (made.layout == LAYOUT_NULL && layout != LAYOUT_TAGGED)
            made = (Vector){.layout = layout, .kind = value->kind, .scale = value->scale};
        else if (layout != made.layout || value->kind != made.kind || value->scale != made.scale)
            made = (Vector){.layout = LAYOUT_TAGGED, .kind = KIND_ANY};
    }
    *vector = made;
    int64_t *words = ARENA_ARRAY(arena, int64_t, made.layout == LAYOUT_NULL ? 0 : selection_extent(selection));
    if (!words || (has_nulls && !fill_nulls_of(vector, values, selection, arena)))
        return false;
    if (made.layout == LAYOUT_TEXT || made.layout == LAYOUT_TAGGED)
        return fill_spans(vector, (Span *)words, values, selection, text_size, arena);
    /* A double shares its place in a value with the low half of an integer. */
    for (uint32_t i = 0; made.layout != LAYOUT_NULL && i < selection.count; i++)
        memcpy(&words[selection.rows[i]], &values[i].integer, sizeof *words);
    vector->integers = words;
    return true;
}

Slice vector_region(const Vector *vector, Selection selection, size_t *total) {
    uint32_t low = UINT32_MAX, high = 0;
    size_t sum = 0;
    for (uint32_t i = 0; i < selection.count; i++) {
        Span span = vector->spans[selection.rows[i]];
        low = MIN(low, span.size ? span.start : UINT32_MAX);
        high = MAX(high, span.start + span.size);
        sum += span.size;
    }
    *total = sum;
    return sum ? (Slice){vector->base + low, high - low} : buffer_slice(&(Buffer){0});
}

bool vector_flatten(Vector *vector, Selection selection, Arena *arena) {
    if (vector->layout != LAYOUT_CODES)
        return true;
    /* Integers, doubles and spans are all eight bytes. */
    Vector flat = vector->dictionary->values;
    uint8_t *words = arena_allocate(arena, 8 * (size_t)selection_extent(selection));
    const uint8_t *entries = (const uint8_t *)flat.integers, *nulls = vector->nulls;
    const uint32_t *codes = vector->codes;
    if (!words)
        return false;
    for (uint32_t i = 0; i < selection.count; i++) {
        size_t row = selection.rows[i];
        store64(words + 8 * row, load64(entries + 8 * (size_t)codes[row]));
    }
    for (uint32_t i = 0; nulls && i < selection.count; i++)
        if (nulls[selection.rows[i]])
            store64(words + 8 * (size_t)selection.rows[i], 0);
    flat.integers = (const int64_t *)(void *)words;
    flat.nulls = nulls;
    *vector = flat;
    return true;
}

bool vector_drop_nulls(const Vector *vector, Selection *selection, Arena *arena) {
    const uint8_t *nulls = vector->nulls;
    if (!nulls)
        return true;
    uint32_t *rows = ARENA_ARRAY(arena, uint32_t, selection->count), count = 0;
    if (!rows)
        return false;
    for (uint32_t i = 0; i < selection->count; i++) {
        rows[count] = selection->rows[i];
        count += !nulls[selection->rows[i]];
    }
    *selection = (Selection){rows, count};
    return true;
}

bool batch_from_values(Batch *batch, const Schema *schema, const Value *values, size_t stride, uint32_t rows,
                       Arena *arena) {
    *batch = (Batch){schema, ARENA_ARRAY(arena, Vector, schema->count), rows, .selection = selection_all(rows)};
    bool made = batch->columns;
    for (size_t i = 0; made && i < schema->count; i++)
        made = vector_from_values(&batch->columns[i], values + i * stride, batch->selection, arena);
    return made;
}
