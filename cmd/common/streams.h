/* Reads the operands that are tuple streams, and hands their batches to a tool on all threads. */
#ifndef COMMON_STREAMS_H
#define COMMON_STREAMS_H

#include "common/sink.h"
#include "tuple/reader.h"

/* A row's order is its job's number above this many bits, and its place in the job. */
enum { ORIGIN_JOB_SHIFT = 32 };

/* Where a batch came from. */
typedef struct {
    const char *path;
    uint64_t order; /* of its first row: orders all rows of all inputs, with gaps */
    Slice frame;    /* may be empty: the batch as it was read, if that has its schema's columns in order */
} Origin;

typedef struct {
    void *context;
    /* May be NULL. Which of the schema's columns `take` reads; the array may come from the job's arena. */
    const bool *(*wanted)(void *context, Job *job, const Schema *schema);
    /* On any thread. STEP_END: no more are needed. */
    Step (*take)(void *context, Job *job, Batch *batch, const Origin *origin, Error *error);
    /* In order: the input's columns are now these. */
    bool (*declare)(void *context, const Schema *schema, Error *error);
    /* In order: the input's time has come this far. */
    Step (*heartbeat)(void *context, Job *job, int64_t microseconds, Error *error);
} Consumer;

/* Copies its input to the sink that is its context. */
Consumer consumer_for_sink(Sink *sink);

typedef struct {
    const char *path;
    ByteRange range;
    Source *source; /* kept open from the survey if it cannot be opened twice */
} StreamOperand;

/* Zero-initialise it, and set the first three members, which it borrows. */
typedef struct {
    Tool *tool;
    Sink *sink;
    SchemaUnion *all;
    bool unsettled;  /* a column that the survey did not see may still come in a closed schema */
    uint64_t chunks; /* so far, over all calls of streams_read */
    bool satisfied;  /* the consumer needs no more */
} Streams;

/* Opens and decompresses the operand. Errors name it. */
bool stream_open(Streams *streams, StreamOperand *operand, Error *error);
/* Checks an open operand and adds its schemas to the union. */
bool stream_survey(Streams *streams, StreamOperand *operand, Error *error);
/* Reads the operands in order, and closes those that it reaches. An upstream failure is reported here, and is
 * ERROR_CANCELED. */
bool streams_read(Streams *streams, StreamOperand *operands, size_t count, const Consumer *consumer, unsigned threads,
                  Error *error);

/* Passes on the status in a chunk's notice. False, with ERROR_CANCELED, if that is a failure. */
bool stream_take_status(const TupleChunk *chunk, const char *path, Error *error);

#endif
