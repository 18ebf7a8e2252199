/* Bytes put aside for later. They go to a file in TMPDIR once there are more than a few. */
#ifndef BASE_STASH_H
#define BASE_STASH_H

#include "base/buffer.h"

/* Zero-initialise it to start. */
typedef struct {
    uint64_t size;
    Buffer tail; /* what the file lacks */
    bool has_file;
    int descriptor;
} Stash;

/* The bytes start at the size that the stash had. */
bool stash_add(Stash *stash, Slice bytes, Error *error);
/* Appends what one stash_add, or several in a row, stored. Threads may do so at once, while none adds. */
bool stash_fetch(const Stash *stash, uint64_t offset, size_t size, Buffer *to, Error *error);
/* Leaves it empty, and fit for use. */
void stash_free(Stash *stash);

#endif
