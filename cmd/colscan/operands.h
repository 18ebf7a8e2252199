/* colscan's inputs: files, the files in folders, and the columns that folders' names give. */
#ifndef COLSCAN_OPERANDS_H
#define COLSCAN_OPERANDS_H

#include "colscan/partition.h"
#include "common/streams.h"
#include "parquet/file.h"

typedef struct {
    bool is_parquet;
    int spooled; /* a copy of a Parquet file that came through a pipe or a codec, or 0 */
    Partition partition;
} OperandDetail;

/* Zero-initialise it, and set the first members. */
typedef struct {
    Settings *settings;
    Streams *streams;
    StreamOperand *items;
    OperandDetail *details;
    size_t count;
    Zone *int96_zone;
    ParquetFile first_file; /* kept from the survey, since a large footer takes long to read */
    bool has_first_file;
} Operands;

/* Lists the files, less those in folders that -w rules out. */
bool operands_list(Operands *operands, Error *error);
/* Sees what each is, and adds its columns to the streams' union. With `description`, also describes Parquet files. */
bool operands_survey(Operands *operands, Buffer *description, Error *error);
void operands_free(Operands *operands);

/* A Parquet operand, ready to read. */
typedef struct {
    ParquetFile file;
    const StreamOperand *operand;
    const Schema *schema; /* the union's */
    /* For each of the union's columns: the file's column, past those the partition's, or NO_COLUMN. */
    uint32_t *sources;
    const Node **fields; /* the columns past the union's: see FieldColumns */
    Partition partition;
    bool owns_descriptor;
} ParquetInput;

/* Errors name the file. Close it either way. */
bool operands_open_parquet(Operands *operands, size_t index, ParquetInput *input, Error *error);
void parquet_input_close(ParquetInput *input);

/* Whether the column is the same in all rows of the file: a partition's, a missing one, or `_file`. */
bool parquet_input_constant(const ParquetInput *input, uint32_t column, Value *value);
/* NULL for such a column. */
const Node *parquet_input_node(const ParquetInput *input, uint32_t column);

#endif
