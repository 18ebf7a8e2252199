/* Batches put aside, to be read once all their columns are known. */
#ifndef TUPLE_SPOOL_H
#define TUPLE_SPOOL_H

#include "base/stash.h"
#include "tuple/frame.h"

/* Batch frames that lie together. */
typedef struct {
    uint64_t offset, size, rows;
    const Placement *placement;
} SpoolRun;

/* Zero-initialise it to start. */
typedef struct {
    SchemaUnion all;
    Stash stash;
    const Schema *last;
    const Placement *placement; /* of `last` */
} Spool;

/* Takes in the columns. The schema must last until the next call. */
bool spool_declare(Spool *spool, const Schema *schema, Error *error);
/* Stores frames from frame_append_batch, and notes their place in `runs`, an array of SpoolRun. */
bool spool_add(Spool *spool, Buffer *runs, const Placement *placement, Slice frames, uint64_t rows, Error *error);
void spool_close(Spool *spool);

/* Runs in memory. Zero-initialise it to start. */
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
