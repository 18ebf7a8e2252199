/* Values in the type that a file stores them in. */
#ifndef PARQUET_PLAIN_H
#define PARQUET_PLAIN_H

#include "parquet/typing.h"
#include "tuple/value_text.h"

/* Values that are not null, as PLAIN has them but without lengths. It borrows them, and they are padded. */
typedef struct {
    size_t count;
    const int64_t *words; /* for the types of up to eight bytes; integers keep their sign */
    const Span *spans;    /* for the others */
    const uint8_t *base;
} Plains;

/* The bytes that a word stands for, or 0 if the type has spans. */
static inline size_t plain_word_size(Physical physical) {
    static const uint8_t sizes[] = {[PHYSICAL_BOOLEAN] = 1, [PHYSICAL_INT32] = 4,  [PHYSICAL_INT64] = 8,
                                    [PHYSICAL_FLOAT] = 4,   [PHYSICAL_DOUBLE] = 8, [PHYSICAL_FIXED] = 0};
    return sizes[physical];
}

static inline Slice plains_get(const Plains *plains, size_t word_size, size_t index) {
    return word_size ? (Slice){(const uint8_t *)&plains->words[index], word_size}
                     : (Slice){plains->base + plains->spans[index].start, plains->spans[index].size};
}

/* Takes the first `count` off the front. */
static inline Plains plains_take(Plains *plains, size_t count) {
    Plains taken = {count, plains->words, plains->spans, plains->base};
    plains->count -= count;
    plains->words = plains->words ? plains->words + count : NULL;
    plains->spans = plains->spans ? plains->spans + count : NULL;
    return taken;
}

/* Takes padded bytes. */
static inline void plain_append(Buffer *out, Physical physical, Slice plain) {
    uint8_t *to = buffer_reserve(out, 4 + plain.size);
    if (!to)
        return;
    store32(to, (uint32_t)plain.size);
    buffer_end_at(out, copy_padded(to + (physical == PHYSICAL_BYTES ? 4 : 0), plain.data, plain.size));
}

/* One thread's. Zero-initialise it to start. */
typedef struct {
    int64_t number[(32 + PADDING) / 8];
    Span span;
    Value misfit;
    Buffer text, escaped, column;
    TextContext context;
} PlainScratch;

void plain_scratch_free(PlainScratch *scratch);

/*
 * Each also notes the values in `needs`, unless that is NULL, and gives a result that borrows from the scratch.
 * False: the scratch's `misfit` does not fit, or, if that is null, memory ran out.
 */
bool plain_from_value(const Field *stored, Needs *needs, const Value *value, PlainScratch *scratch, Plains *plains);
/* For a column fresh from a frame. */
bool plain_from_column(const Field *stored, Needs *needs, const Vector *vector, uint32_t rows, PlainScratch *scratch,
                       Plains *plains, Arena *arena);

#endif
