/* Making and saving an index. */
#ifndef SPLITLINES_INDEX_WRITER_H
#define SPLITLINES_INDEX_WRITER_H

#include "base/output_file.h"
#include "splitlines/index.h"

typedef struct {
    Index index;
    const Input *input;
    Fingerprint fingerprint;
    char name[PATH_MAX];
    OutputFile file;
} IndexWriter;

/* Finds the restarts. The caller then appends the blocks. Errors name no log. */
bool index_writer_open(IndexWriter *writer, const Input *input, const PlanView *plan, Error *error);
/* Saves the index if `is_whole`, and frees the writer. */
bool index_writer_close(IndexWriter *writer, bool is_whole, Error *error);

#endif
