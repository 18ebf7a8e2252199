/* Reads tuple streams, one after another, from a source. Batches are decoded afterwards, on any thread. */
#ifndef TUPLE_READER_H
#define TUPLE_READER_H

#include "base/source.h"
#include "tuple/frame.h"

/* A run of batch frames under one schema, and the heartbeat or end frame that followed them, if any. */
typedef struct {
    Buffer frames;
    uint64_t offset;       /* of the first frame in the source */
    Placement placement;   /* its schema is NULL before the first one */
    FrameKind notice_kind; /* 0 if there is no notice */
    Notice notice;         /* borrows from `frames` */
    size_t batches_size;   /* the part of `frames` that holds batches */
    bool live;             /* see BEGIN_LIVE */
    bool idle;             /* the source had no more for now */
} TupleChunk;

/* Zero-initialise it, and set the first two members, which it borrows. */
typedef struct {
    Source *source;
    SchemaUnion *all; /* takes in each schema, and owns the placements */
    Placement placement;
    uint32_t *places;
    uint32_t capacity;
    uint64_t rows;
    bool begun, inside, declared, live, failed, is_past_split;
    Error failure;
    Buffer payload;
    Arena scratch;
} TupleReader;

/* For a source that starts in mid-file: finds the first place where its split can start. */
bool tuple_reader_enter_split(TupleReader *reader, Error *error);
/* Reuses the chunk's buffer. Reaching the deadline gives an idle chunk. Errors name no file. */
Step tuple_reader_next(TupleReader *reader, TupleChunk *chunk, Deadline deadline, Error *error);
void tuple_reader_free(TupleReader *reader);

/* Decodes the batch at `*at`, which starts at 0, and moves past it. See frame_parse_batch. */
Step tuple_chunk_next(const TupleChunk *chunk, size_t *at, const bool *wanted, Batch *batch, Arena *arena,
                      Error *error);

/* Fails unless the source starts like a tuple stream, saying which tool reads it instead. */
bool tuple_check_start(Source *source, Error *error);

/*
 * Adds the schemas that can be seen without consuming anything or waiting long, so that a header can name
 * every column. Clears `settled` if a stored stream with other columns may still follow. Damage is left for
 * the reader to report.
 */
bool tuple_survey(Source *source, SchemaUnion *all, bool *settled, Error *error);

#endif
