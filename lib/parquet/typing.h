/* Which Parquet type holds all of a column's values, and those values in that type. */
#ifndef PARQUET_TYPING_H
#define PARQUET_TYPING_H

#include "parquet/format.h"
#include "tuple/value_text.h"

/* What some values need. Zeroed, it stands for none. */
typedef struct {
    uint32_t misfits;        /* a bit for each kind that cannot hold them */
    uint8_t whole, scale;    /* digits before and after the point */
    bool has_values, is_far; /* a time lies outside what nanoseconds reach */
} Needs;

/* Whether the stored type depends on the values. */
bool typing_needs_survey(const Field *declared, bool is_pinned);
void typing_note(Needs *needs, const Value *value);
void typing_merge(Needs *needs, const Needs *more);
/* Once only text will do, further values change nothing. */
bool typing_is_text(const Needs *needs);
Field typing_choose(const Field *declared, const Needs *needs, bool is_pinned);

Physical typing_physical(const Field *stored);

typedef struct {
    uint8_t number[16 + PADDING];
    Buffer text, escaped;
    TextContext context;
} PlainScratch;

/* The value's PLAIN bytes, padded and without a length, which may borrow from the scratch. False if it does not fit. */
bool typing_to_plain(const Field *stored, const Value *value, PlainScratch *scratch, Slice *plain);

#endif
