/* Which Parquet type holds all of a column's values. */
#ifndef PARQUET_TYPING_H
#define PARQUET_TYPING_H

#include "base/calendar.h"
#include "parquet/format.h"
#include "tuple/vector.h"

#include <float.h>

enum { TYPING_LONG_DIGITS = 18, TYPING_DOUBLE_DIGITS = 15, TYPING_MICRO = 6, TYPING_LONGEST_TIME = 35 };

/* How far from 1970 nanoseconds reach. */
#define TYPING_NANO_SECONDS INT64_C(9223372030)

/* What some values need. Zeroed, it stands for none. Noting a value again changes nothing. */
typedef struct {
    uint32_t misfits;        /* a bit for each kind that cannot hold them */
    uint8_t whole, scale;    /* digits before and after the point */
    bool has_values, is_far; /* a time lies outside what nanoseconds reach */
} Needs;

/* Whether the stored type depends on the values. */
bool typing_needs_survey(const Field *declared, bool is_pinned);
void typing_note(Needs *needs, const Value *value);
void typing_note_column(Needs *needs, const Vector *vector, uint32_t rows);
/* Once only text will do, further values change nothing. */
bool typing_is_text(const Needs *needs);
Field typing_choose(const Field *declared, const Needs *needs, bool is_pinned);

/* Whether noting untyped text, as number_parse_plain read it, would change nothing. False decides nothing. */
static inline bool typing_covers_numeral(const Needs *needs, Slice text, int64_t unscaled, unsigned scale) {
    size_t sign = text.data[0] == '-', whole = text.size - sign - scale - (scale > 0);
    bool has_leading_zero = text.data[sign] == '0' && whole != 1;
    if (whole > needs->whole || scale > needs->scale || has_leading_zero)
        return false;
    /* It remains that it could be the first which a double does not hold. */
    return text.size <= TYPING_DOUBLE_DIGITS || needs->misfits >> KIND_DOUBLE & 1 ||
           (!scale && (uint64_t)unscaled >> DBL_MANT_DIG == 0);
}

/* Such a time adds nothing to the needs of a column that is already one of timestamps of its kind. */
static inline bool typing_is_usual_time(Slice text, const WrittenTime *time) {
    int64_t seconds = time->seconds - time->offset;
    return text.size <= TYPING_LONGEST_TIME && time->scale <= TYPING_MICRO && seconds < TYPING_NANO_SECONDS &&
           seconds > -TYPING_NANO_SECONDS;
}

Physical typing_physical(const Field *stored);

/* The fewest bytes for the digits and a sign: a digit takes 3.322 bits. */
static inline size_t typing_fixed_size(const Field *stored) {
    return MAX((stored->precision * 3322U / 1000 + 2 + 7) / 8, 16U);
}

#endif
