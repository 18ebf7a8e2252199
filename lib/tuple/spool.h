/* Batches put aside in a temporary file, to be read once all their columns are known. */
#ifndef TUPLE_SPOOL_H
#define TUPLE_SPOOL_H

#include "tuple/frame.h"

/* Batch frames that lie together in the file. */
typedef struct {
    uint64_t offset, size, rows;
    const Placement *placement;
} SpoolRun;

/* Zero-initialise it to start. */
typedef struct {
    SchemaUnion all;
    bool opened;
    int descriptor;
    uint64_t size;
    const Schema *last;
    const Placement *placement; /* of `last` */
} Spool;

/* Takes in the columns. The schema must last until the next call. */
bool spool_declare(Spool *spool, const Schema *schema, Error *error);
/* Stores frames from frame_append_batch, and notes their place in `runs`, an array of SpoolRun. */
bool spool_add(Spool *spool, Buffer *runs, const Schema *schema, Slice frames, uint64_t rows, Error *error);
void spool_close(Spool *spool);

/* One thread's reading. Zero-initialise it, and set the first three members. */
typedef struct {
    bool (*visit)(void *context, const Batch *batch, Arena *arena, Error *error);
    void *context;
    const bool *wanted; /* see frame_parse_batch */
    Buffer frames;
    Arena arena;
} SpoolReader;

/* Visits the runs' batches, with the columns of the whole spool. */
bool spool_read(const Spool *spool, const SpoolRun *runs, size_t count, SpoolReader *reader, Error *error);
void spool_reader_free(SpoolReader *reader);

#endif
