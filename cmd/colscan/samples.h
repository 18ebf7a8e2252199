/*
 * A quantile's values, listed as they come. Where few repeat within a group, that is many times faster than counting
 * each pair of group and value in a hash table. Each value is held as a word that sorts as it does.
 */
#ifndef COLSCAN_SAMPLES_H
#define COLSCAN_SAMPLES_H

#include "tuple/value.h"

typedef struct {
    int64_t word;
    uint32_t group, count;
} Sample;

/* Zero-initialise it. */
typedef struct {
    Kind kind; /* what the words stand for, with `scale`; set by the first value */
    uint8_t scale;
    uint64_t magnitudes; /* no word's is larger */
    Buffer list;         /* Sample */
} Samples;

/* Sets the word for a value, which may change those held. False: they and it do not fit words of one kind. */
bool samples_fit(Samples *samples, const Value *value, int64_t *word);
/* Makes its words stand for the same as the other's, if those are at least as fine. False as above. */
bool samples_match(Samples *samples, const Samples *other);

/* False as above. Running out of memory fails the list. */
static inline bool samples_add(Samples *samples, uint32_t group, const Value *value, uint32_t count) {
    int64_t word = (int64_t)value->integer;
    bool is_usual = kind_is_exact(value->kind) && samples->kind == KIND_DECIMAL && value->scale == samples->scale &&
                    !value->wide && word == value->integer;
    if (!is_usual && !samples_fit(samples, value, &word))
        return false;
    samples->magnitudes |= word < 0 ? 0 - (uint64_t)word : (uint64_t)word;
    Sample *sample = buffer_extend(&samples->list, sizeof *sample);
    if (sample)
        *sample = (Sample){word, group, count};
    return true;
}

/* As keys_value gives it. */
Value samples_value(const Samples *samples, int64_t word);

#endif
