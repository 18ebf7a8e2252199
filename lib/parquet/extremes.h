/* The least and greatest of some PLAIN values, for the statistics and the page index of a file being written. */
#ifndef PARQUET_EXTREMES_H
#define PARQUET_EXTREMES_H

#include "parquet/plain.h"

enum { EXTREME_SIZE = 64 };

/* A longer value's start. */
typedef struct {
    uint8_t bytes[EXTREME_SIZE + 1];
    uint8_t size;
} Extreme;

/* Zero-initialise it to start. */
typedef struct {
    Extreme min, max;
    bool has_values, has_nan;
} Extremes;

/* Notes at least one value, or, unless `picks` is NULL, only those that it lists. */
void extremes_note_all(Extremes *extremes, Physical physical, const Plains *values, const uint32_t *picks,
                       size_t pick_count);
void extremes_merge(Extremes *extremes, Physical physical, const Extremes *more);

/* Turns them into bounds, shortened if they are long. False if there are none that every reader can trust. */
bool extremes_round(Extremes *extremes, Physical physical);

static inline Slice extreme_slice(const Extreme *extreme) { return (Slice){extreme->bytes, extreme->size}; }

#endif
