/*
 * Copying a plain file's bytes is a third of the work, and most of it where few records are wanted. So its next piece
 * is only measured out, by a look at where it would end, and the thread that parses it also reads it.
 */
#ifndef SPLITLINES_STRETCH_H
#define SPLITLINES_STRETCH_H

#include "splitlines/feed.h"

/* STEP_END: the next piece is for the reading to give as usual. */
Step stretch_next(Reading *reading, const Plan *plan, Piece *piece, Error *error);

#endif
