/* Some of a spool's batches, in memory. */
#ifndef TUPLE_SLAB_H
#define TUPLE_SLAB_H

#include "tuple/spool.h"

/* Zero-initialise it to start. */
typedef struct {
    Buffer frames, runs;
    uint64_t rows;
} Slab;

/* Each copies the frames to the slab's end. */
bool slab_add(Slab *slab, const Placement *placement, Slice frames, uint64_t rows, Error *error);
bool slab_load(Slab *slab, const Spool *spool, const SpoolRun *run, Error *error);
/* Adds the slab to the spool, without the columns whose `omitted` entry is set. */
bool slab_store(const Slab *slab, const bool *omitted, Spool *spool, Buffer *runs, Buffer *scratch, Error *error);
void slab_clear(Slab *slab);
void slab_free(Slab *slab);

typedef bool SlabVisit(void *context, const Batch *batch, Error *error);

/* Shows each batch with the columns of the whole spool, and resets the arena before it. See frame_parse_batch. */
bool slab_read(const Slab *slab, const Spool *spool, const bool *wanted, SlabVisit *visit, void *context, Arena *arena,
               Error *error);

#endif
