/* From stored values to the column's own type. */
#ifndef PARQUET_CONVERT_H
#define PARQUET_CONVERT_H

#include "parquet/file.h"

/*
 * Reads `count` PLAIN values as 64-bit words: integers, doubles, or spans from `base`. Booleans are read elsewhere.
 * `words` may be NULL, to skip. Fails the cursor if the values end early.
 */
void plain_read(const Element *element, Cursor *values, const uint8_t *base, int64_t *words, size_t count);

/* Makes a vector of the leaf's type from those words, in the selected rows. It may borrow or change them. */
bool convert_words(const ParquetFile *file, const Leaf *leaf, int64_t *words, const uint8_t *base, const uint8_t *nulls,
                   Selection rows, Vector *vector, Arena *arena, Error *error);

#endif
