/* Puts frames in order as one stream. Batches are encoded beforehand, on any thread. */
#ifndef TUPLE_WRITER_H
#define TUPLE_WRITER_H

#include "base/output_file.h"
#include "base/source.h"
#include "tuple/frame.h"

/* Zero-initialise it, and set `file` and `live`. */
typedef struct {
    OutputFile *file;
    bool live;
    const Schema *schema; /* the last one declared; borrowed */
    uint64_t rows, bytes, entry_due;
    bool broken; /* a write failed, perhaps in mid-frame */
    Buffer pending;
    Deadline due; /* of what is pending */
} TupleWriter;

/* Does nothing for a schema that is no later than the last. */
bool tuple_writer_declare(TupleWriter *writer, const Schema *schema, Error *error);
/*
 * Writes batch frames from frame_append_batch, after whatever is pending. If `more_follows`, small ones may
 * wait for a later call, since each write to a pipe wakes its reader.
 */
bool tuple_writer_batches(TupleWriter *writer, Slice frames, uint64_t rows, bool more_follows, Error *error);
bool tuple_writer_heartbeat(TupleWriter *writer, const Notice *notice, Error *error);
/* Also frees the writer. */
bool tuple_writer_end(TupleWriter *writer, Status status, Slice message, Error *error);

#endif
