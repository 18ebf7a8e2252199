/* The least and greatest of some PLAIN values, for the statistics and the page index of a file being written. */
#ifndef PARQUET_EXTREMES_H
#define PARQUET_EXTREMES_H

#include "base/bytes.h"
#include "parquet/format.h"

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

void extremes_note(Extremes *extremes, Physical physical, Slice plain);
void extremes_merge(Extremes *extremes, Physical physical, const Extremes *more);

/* Turns them into bounds, shortened if they are long. False if there are none that every reader can trust. */
bool extremes_round(Extremes *extremes, Physical physical);

static inline Slice extreme_slice(const Extreme *extreme) { return (Slice){extreme->bytes, extreme->size}; }

#endif
