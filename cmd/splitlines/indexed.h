/* Reads, by an input's index, only the blocks that can hold records within the bounds. */
#ifndef SPLITLINES_INDEXED_H
#define SPLITLINES_INDEXED_H

#include "splitlines/feed.h"
#include "splitlines/index.h"

/* Zero-initialise it. It must outlive the pieces that it gives. */
typedef struct {
    Index index;
    size_t next_block;
    uint64_t base; /* the offset in the text of the source's position 0 */
} Indexed;

/* False if the input has no index, or would gain nothing from it. */
bool indexed_open(Indexed *indexed, const Input *input, const PlanView *plan);
/* STEP_END: no block is left. The source of a file that may have grown is then at the text that follows them. */
Step indexed_next(Indexed *indexed, Reading *reading, Piece *piece, Stats *stats, Error *error);

#endif
