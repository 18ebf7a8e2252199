/* A column of a batch. Vectors borrow their memory, and all text in them is padded. */
#ifndef TUPLE_VECTOR_H
#define TUPLE_VECTOR_H

#include "tuple/schema.h"
#include "tuple/value.h"

enum { BATCH_MAX_ROWS = 65536, BATCH_MAX_CELLS = 4 * 1024 * 1024 };

/* The numbers are part of the stream format. */
typedef enum {
    LAYOUT_NULL,    /* no values */
    LAYOUT_INTEGER, /* one counted kind and scale */
    LAYOUT_REAL,
    LAYOUT_TEXT,    /* one text kind */
    LAYOUT_TAGGED,  /* anything: each span holds a tagged value that is not null */
    LAYOUT_CODES,   /* numbers of a dictionary's entries */
    LAYOUT_OMITTED, /* not made, because nothing reads it */
} Layout;

enum { NULL_PLAIN = 1, NULL_ABSENT = 2 };

typedef struct {
    uint32_t start, size;
} Span;

typedef struct Dictionary Dictionary;

/* Indexed by row. Rows outside the batch's selection may hold anything; a null row's span is empty, and its code valid.
 */
typedef struct {
    Layout layout;
    Kind kind;
    uint8_t scale;
    const uint8_t *nulls; /* NULL_PLAIN or NULL_ABSENT; no array if no row is null */
    union {
        const int64_t *integers;
        const double *reals;
        const Span *spans;
        const uint32_t *codes;
    };
    const uint8_t *base; /* of the spans */
    const Dictionary *dictionary;
} Vector;

struct Dictionary {
    Vector values; /* neither null nor coded */
    uint32_t count;
    uint64_t identity; /* equal for the same entries, so that work on them can be remembered */
};

/* Row numbers, in ascending order. */
typedef struct {
    const uint32_t *rows;
    uint32_t count;
} Selection;

typedef struct Batch Batch;

struct Batch {
    const Schema *schema;
    Vector *columns;
    uint32_t rows;
    Selection selection;
    /* May be NULL. Fills an omitted column in the rows of `selection` as it then is, which later only narrows. */
    bool (*load)(Batch *batch, uint32_t column, Error *error);
    void *loader;
};

/* The first `count` rows. */
Selection selection_all(uint32_t count);

static inline bool selection_is_dense(Selection selection) {
    return !selection.count || selection.rows[selection.count - 1] == selection.count - 1;
}

/* The most rows that a batch of so many columns should have, to stay in cache. */
uint32_t batch_row_limit(uint32_t columns);

uint64_t dictionary_new_identity(void);

Vector vector_null(bool absent);

static inline bool vector_is_null(const Vector *vector, uint32_t row) { return vector->nulls && vector->nulls[row]; }

static inline Slice vector_text(const Vector *vector, uint32_t row) {
    return (Slice){vector->base + vector->spans[row].start, vector->spans[row].size};
}

static inline Value vector_get(const Vector *vector, uint32_t row) {
    if (vector_is_null(vector, row))
        return value_null(vector->nulls[row] == NULL_ABSENT);
    if (vector->layout == LAYOUT_CODES) {
        row = vector->codes[row];
        vector = &vector->dictionary->values;
    }
    if (vector->layout == LAYOUT_TEXT)
        return value_text(vector->kind, vector_text(vector, row));
    if (vector->layout == LAYOUT_INTEGER)
        return value_counted(vector->kind, vector->integers[row], vector->scale);
    if (vector->layout == LAYOUT_REAL)
        return value_real(vector->kind, vector->reals[row]);
    Cursor cursor = cursor_over(vector_text(vector, row));
    Value tagged = value_decode(&cursor);
    return value_copy(&tagged);
}

/* From the first byte of the selected texts to the last, in padded memory. `total` leaves out what lies between them.
 */
Slice vector_region(const Vector *vector, Selection selection, size_t *total);

/* Each of these allocates from `arena`, and returns false only if memory ran out. */

/* The same value in every row. Copies the value's text. */
bool vector_constant(Vector *vector, const Value *value, Arena *arena);
/* Puts values[i] in the selection's ith row, in the tightest layout that holds them all. Copies their text. */
bool vector_from_values(Vector *vector, const Value *values, Selection selection, Arena *arena);
/* The same for whole rows, of which column i starts at values[i * stride]. */
bool batch_from_values(Batch *batch, const Schema *schema, const Value *values, size_t stride, uint32_t rows,
                       Arena *arena);
/* Replaces codes by their values in the selected rows. Leaves other layouts as they are. */
bool vector_flatten(Vector *vector, Selection selection, Arena *arena);
/* Narrows the selection to the rows that are not null. */
bool vector_drop_nulls(const Vector *vector, Selection *selection, Arena *arena);

/* One more than the last selected row. */
static inline uint32_t selection_extent(Selection selection) {
    return selection.count ? selection.rows[selection.count - 1] + 1 : 0;
}

#endif
