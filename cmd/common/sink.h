/* Where a tool's rows go: any format and codec, encoded on all threads and written in order. */
#ifndef COMMON_SINK_H
#define COMMON_SINK_H

#include "base/output_file.h"
#include "base/pool.h"
#include "codec/writer.h"
#include "common/output_format.h"
#include "common/table.h"
#include "common/tool.h"
#include "parquet/writer.h"
#include "tuple/writer.h"

#define NO_LIMIT UINT64_MAX

typedef struct {
    int format;            /* as asked for, or OUTPUT_UNSET */
    OutputFormat fallback; /* when neither that nor the file's name tells */
    bool no_header;
    uint64_t limit;
    const Zone *zone;
    const char *bar, *bloom;
    const Schema *pinned; /* the types for Parquet; may be NULL */
} SinkOptions;

/* The first member of every job that writes rows. */
typedef struct {
    PoolJob pool;
    Arena arena;          /* for the batch in hand */
    const Schema *schema; /* of `encoded` */
    Buffer encoded;
    uint64_t rows;
    uint64_t produced; /* bytes, whether written yet or not */
    bool speculative;  /* its rows may yet be withdrawn, so they must not be written early */
    bool more_follows; /* another job will be committed without a pause */
    TextScratch text;
} Job;

void job_release(Job *job);

typedef struct {
    Tool *tool;
    SinkOptions options;
    OutputFormat format;
    bool opened, terminal, compresses, replaying, wrote_rows, invalid_text;
    OutputFile file;
    OutputFile *out; /* the file, or the way to it through the codec */
    CodecWriter codec;
    TupleWriter tuples;
    ParquetWriter parquet;
    Spool spool;
    Buffer runs; /* SpoolRun */
    Table table;
    const Schema *schema; /* the latest; borrowed until sink_close */
    const Schema *headed; /* the one that the header names */
    uint64_t rows_left;
    Status told; /* the last that went down the stream */
    Buffer pending, safe;
    TextScratch text;
} Sink;

bool sink_open(Sink *sink, Tool *tool, const SinkOptions *options, Error *error);

/* From a job's work. STEP_END: the limit is reached. */
Step sink_put(Sink *sink, Job *job, const Batch *batch, Error *error);
/* The same. Unless `frame` is empty, it is what frame_append_batch would make of the batch, and saves that work. */
Step sink_put_framed(Sink *sink, Job *job, const Batch *batch, Slice frame, Error *error);

/* These are called in order, from `consume` or outside the pool. */

/* Makes the columns known, in case no rows come. */
bool sink_declare(Sink *sink, const Schema *schema, Error *error);
/* Writes the job's rows, after any change in the exit status. STEP_END: the limit is reached. */
Step sink_commit(Sink *sink, Job *job, Error *error);
/* Writes rows that were put aside, on so many threads. */
bool sink_replay(Sink *sink, const Spool *spool, const Buffer *runs, unsigned threads, Error *error);
/* The input has paused: shows what is held back. */
bool sink_flush(Sink *sink, Error *error);
bool sink_heartbeat(Sink *sink, int64_t microseconds, Error *error);

/* Only the first call shows anything. */
void sink_warn_of_invalid_text(void);

/*
 * Ends the output after the work succeeded or, if `failure` is not NULL, reports that. A sink that was never
 * opened still tells the next tool of the failure, if `options` say that it expects tuples. Returns whether the output
 * is whole.
 */
bool sink_close(Sink *sink, Tool *tool, const SinkOptions *options, const Error *failure);

#endif
