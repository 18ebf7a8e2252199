/*
 * Where a plain log's lines are all outside the bounds, copying them costs more than reading their times. So those
 * stretches are looked at where they lie, on all threads, and are read only from the first line that may be wanted.
 */
#ifndef SPLITLINES_SIEVE_H
#define SPLITLINES_SIEVE_H

#include "splitlines/feed.h"

/* STEP_END: the next piece is for the reading to give as usual. */
Step sieve_next(Reading *reading, Plan *plan, Piece *piece, Error *error);

#endif
