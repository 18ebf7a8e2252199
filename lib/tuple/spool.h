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

/* Appends to an array of SpoolRun, or extends its last. */
bool spool_note_run(Buffer *runs, SpoolRun run, Error *error);

#endif
