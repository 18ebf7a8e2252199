/* Which Parquet type holds all of a column's values, and those values in that type. */
#ifndef PARQUET_TYPING_H
#define PARQUET_TYPING_H

#include "parquet/format.h"
#include "tuple/value_text.h"
#include "tuple/vector.h"

/* What some values need. Zeroed, it stands for none. */
typedef struct {
    uint32_t misfits;        /* a bit for each kind that cannot hold them */
    uint8_t whole, scale;    /* digits before and after the point */
    bool has_values, is_far; /* a time lies outside what nanoseconds reach */
} Needs;

/* Whether the stored type depends on the values. */
bool typing_needs_survey(const Field *declared, bool is_pinned);
void typing_note(Needs *needs, const Value *value);
/* The same for the rows of a column fresh from a frame. */
void typing_note_column(Needs *needs, const Vector *vector, uint32_t rows);
void typing_merge(Needs *needs, const Needs *more);
/* Once only text will do, further values change nothing. */
bool typing_is_text(const Needs *needs);
Field typing_choose(const Field *declared, const Needs *needs, bool is_pinned);

Physical typing_physical(const Field *stored);

/* The fewest bytes for the digits and a sign: a digit takes 3.322 bits. */
static inline size_t typing_fixed_size(const Field *stored) {
    return MAX((stored->precision * 3322U / 1000 + 2 + 7) / 8, 16U);
}

typedef struct {
    uint8_t number[32 + PADDING];
    Value misfit;
    Buffer text, escaped;
    TextContext context;
} PlainScratch;

/* The value's PLAIN bytes, padded and without a length, which may borrow from the scratch. False if it does not fit. */
bool typing_to_plain(const Field *stored, const Value *value, PlainScratch *scratch, Slice *plain);
/* The same for a column fresh from a frame, where a null gets no data. False without a `misfit`: out of memory. */
bool typing_column_to_plain(const Field *stored, const Vector *vector, uint32_t rows, PlainScratch *scratch,
                            Slice *plains, Arena *arena);

#endif
