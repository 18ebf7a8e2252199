/* --sorted: no record is earlier than one before it by more than the slack, so most of a file need not be read. */
#ifndef SPLITLINES_SORTED_H
#define SPLITLINES_SORTED_H

#include "splitlines/slice.h"

/* How far one input has kept that promise. Zero: it is not relied on. */
typedef struct {
    bool is_trusted, skipped_start;
    int64_t latest;
    _Atomic bool is_past; /* the rest of the input lies after the bounds */
} Order;

/* Moves the range's start on to shortly before the first record within the bounds, where the input allows it. */
bool sorted_narrow(const Input *input, const PlanView *plan, ByteRange *range, Order *order, Error *error);
/* Takes the times of the input's next text. */
void sorted_note(Order *order, const Input *input, TimeSpan times);

#endif
