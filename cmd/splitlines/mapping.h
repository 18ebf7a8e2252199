/* A look at part of a file without a copy. If the file is truncated meanwhile, the missing bytes read as zeros. */
#ifndef SPLITLINES_MAPPING_H
#define SPLITLINES_MAPPING_H

#include "base/bytes.h"

/* Gives padded bytes, or none if the file cannot be mapped. A thread has one mapping at a time. */
Slice mapping_open(int descriptor, uint64_t offset, size_t size);
void mapping_close(void);

#endif
