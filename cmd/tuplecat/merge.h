/* Interleaves streams that are each in time order. Ties go to the earlier operand. */
#ifndef TUPLECAT_MERGE_H
#define TUPLECAT_MERGE_H

#include "common/streams.h"

/* As streams_read, for operands that may be open already. */
bool merge_streams(Streams *streams, StreamOperand *operands, size_t count, const Consumer *consumer, Error *error);

#endif
