#include "colscan/samples.h"

#include <math.h>

/* Turns a double's bits into a number that sorts as it does, and back. */
static int64_t flip_negative(int64_t bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }

static Kind word_kind(Kind kind) {
    return kind_is_exact(kind) ? KIND_DECIMAL : kind_is_real(kind) ? KIND_DOUBLE : kind;
}

static bool refine(Samples *samples, Kind kind, unsigned scale) {
    if (!samples->kind)
        samples->kind = kind;
    if (kind != samples->kind || scale <= samples->scale)
        return kind == samples->kind;
    Int128 factor = 1, largest = samples->magnitudes;
    if (!number_scale_up(&factor, scale - samples->scale) || !number_fits_long(factor) ||
        !number_fits_long(largest *= factor))
        return false;
    BUFFER_EACH (Sample, sample, &samples->list)
        sample->word *= (int64_t)factor;
    samples->magnitudes = (uint64_t)largest;
    samples->scale = (uint8_t)scale;
    return true;
}

bool samples_fit(Samples *samples, const Value *value, int64_t *word) {
    if (value_has_text(value))
        return false;
    Int128 integer = value->integer;
    /* A whole double comes back from a table of keys as a long. */
    bool is_whole_double = samples->kind == KIND_DOUBLE && value->kind == KIND_LONG && fabs((double)integer) < 0x1p53;
    if (is_whole_double || kind_is_real(value->kind)) {
        double real = is_whole_double ? (double)integer : isnan(value->real) ? NAN : value->real;
        *word = flip_negative((int64_t)load64(&real));
        return refine(samples, KIND_DOUBLE, 0);
    }
    if (!refine(samples, word_kind(value->kind), value->scale) ||
        !number_scale_up(&integer, samples->scale - value->scale))
        return false;
    *word = (int64_t)integer;
    return number_fits_long(integer);
}

bool samples_match(Samples *samples, const Samples *other) {
    return !other->kind || refine(samples, other->kind, other->scale);
}

Value samples_value(const Samples *samples, int64_t word) {
    double real;
    store64(&real, (uint64_t)flip_negative(word));
    return value_canonical(samples->kind == KIND_DOUBLE ? value_double(real)
                                                        : value_counted(samples->kind, word, samples->scale));
}
