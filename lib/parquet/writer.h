/*
 * Writes batches as Parquet. A column's type comes from all of its values, so each row group is encoded with the types
 * that the rows so far need, and put aside. The columns whose type may yet change also go to the spool, from which
 * those that did change are encoded again at the end.
 */
#ifndef PARQUET_WRITER_H
#define PARQUET_WRITER_H

#include "base/errand.h"
#include "base/output_file.h"
#include "parquet/group_writer.h"

typedef struct {
    const Schema *pinned; /* may be NULL: the first columns and their types, even if no row has them */
    const char *bloom;    /* may be NULL: the columns that get Bloom filters, with commas between */
    unsigned threads;
} ParquetOptions;

typedef struct {
    ParquetOptions options;
    ChunkStore store;
    GroupWriter group;
    const Schema *schema; /* the one that is laid out */
    Slab incoming, slab;  /* one fills while the errand encodes the other */
    Errand errand;
    Buffer groups; /* KeptGroup */
    bool is_in_group;
    bool is_settled;   /* the types are final */
    bool invalid_text; /* text that is not UTF-8 had to be escaped */
} ParquetWriter;

/* Borrows the spool, which must be empty, and what the options point to. Close the writer either way. */
bool parquet_writer_open(ParquetWriter *writer, Spool *spool, const ParquetOptions *options, Error *error);
void parquet_writer_close(ParquetWriter *writer);

/* For one file: takes columns, or frames from frame_append_batch with theirs, and at last writes the file. */
bool parquet_writer_declare(ParquetWriter *writer, const Schema *schema, Error *error);
bool parquet_writer_add(ParquetWriter *writer, const Schema *schema, Slice frames, uint64_t rows, Error *error);
bool parquet_writer_finish(ParquetWriter *writer, OutputFile *file, Error *error);

/* For several alike: settles the types from an array of SpoolRun that has all the rows, then writes some to each. */
bool parquet_writer_settle(ParquetWriter *writer, const Buffer *runs, Error *error);
bool parquet_writer_write(ParquetWriter *writer, const Buffer *runs, OutputFile *file, Error *error);

#endif
