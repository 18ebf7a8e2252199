/* Turns rows of tagged values back into columns. */
#ifndef COLSCAN_CELLS_H
#define COLSCAN_CELLS_H

#include "tuple/vector.h"

/*
 * Makes a column of the first tagged value in each of `rests`, which are places in the padded `bytes` and move on past
 * it. An empty one gives a null, which is absent if the schema `is_open`. The column borrows the bytes.
 */
bool cells_take_column(const uint8_t *bytes, Span *rests, uint32_t rows, bool is_open, Vector *column, Arena *arena);

#endif
