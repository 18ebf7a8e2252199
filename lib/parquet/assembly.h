/* Puts a file together from stored chunks: their pages, statistics and indexes, and the footer. */
#ifndef PARQUET_ASSEMBLY_H
#define PARQUET_ASSEMBLY_H

#include "base/output_file.h"
#include "parquet/chunk_store.h"

/* Zero-initialise it, and set the first three members, which it borrows. */
typedef struct {
    const ChunkStore *store;
    const FileLayout *layout;
    OutputFile *file;
    uint64_t written, rows, group_count;
    Buffer out, groups, list;
} Assembly;

/* Takes a place for each leaf. */
bool assembly_add_group(Assembly *assembly, const ChunkPlace *places, uint64_t rows, Error *error);
bool assembly_finish(Assembly *assembly, Error *error);
void assembly_free(Assembly *assembly);

#endif
