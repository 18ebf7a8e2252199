/* Writes spooled batches as Parquet. One pass over them settles the types, and another encodes them. */
#ifndef PARQUET_WRITER_H
#define PARQUET_WRITER_H

#include "base/file.h"
#include "parquet/layout.h"
#include "tuple/spool.h"

/* Zero-initialise it, and set the first four members, which it borrows. */
typedef struct {
    const Spool *spool;
    const Schema *pinned; /* may be NULL; see parquet_reserve_columns */
    const char *bloom;    /* may be NULL: the columns that get Bloom filters, with commas between */
    unsigned threads;
    FileLayout layout;
    bool invalid_text; /* text that is not UTF-8 had to be escaped */
} ParquetWriter;

/* Call before anything else enters the spool, so that the pinned columns come first, even if no row has them. */
bool parquet_reserve_columns(Spool *spool, const Schema *pinned, Error *error);

/* Settles the types from an array of SpoolRun that has all the rows. Close the writer either way. */
bool parquet_writer_open(ParquetWriter *writer, const Buffer *runs, Error *error);
/* Writes a whole file of some or all of those runs. */
bool parquet_write(ParquetWriter *writer, const Buffer *runs, OutputFile *file, Error *error);
void parquet_writer_close(ParquetWriter *writer);

#endif
