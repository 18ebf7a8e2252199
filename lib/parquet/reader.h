/* One thread's reader of a row group: any column, for any rows, in any order, though forwards is fastest. */
#ifndef PARQUET_READER_H
#define PARQUET_READER_H

#include "parquet/leaf.h"

/* A leaf of a nested column, with a window of its entries. */
typedef struct {
    LeafReader leaf;
    uint64_t visit; /* of the row group that it was last started in */
    Entries window;
    uint32_t next;
    int64_t row; /* that the next entry starts */
    Arena arena;
    Buffer tagged; /* the values of the column whose first leaf this is */
} ColumnReader;

/* Zero-initialise it. */
typedef struct {
    const ParquetFile *file;
    uint64_t file_identity, visit;
    uint32_t group;
    const bool *wanted_leaves; /* structs lack the fields that have none of these; NULL: all */
    PageReader pages;
    Buffer columns; /* ColumnReader, by leaf */
    Buffer fields;  /* the same, for fields that are read apart from their structs */
    Buffer scratch;
} ParquetReader;

bool parquet_reader_is_at(const ParquetReader *reader, const ParquetFile *file, uint32_t group);
bool parquet_reader_move(ParquetReader *reader, const ParquetFile *file, uint32_t group, Error *error);
void parquet_reader_free(ParquetReader *reader);

/*
 * The selected rows, counted from `first`, of a column, or of a flat field that only structs lead to. The vector lasts
 * until the node is next read, and as long as the arena.
 */
bool parquet_read_node(ParquetReader *reader, const Node *node, int64_t first, Selection rows, Vector *vector,
                       Arena *arena, Error *error);
/* The dictionary of such a node that is flat, if all its values in the row group come from one; else NULL. */
bool parquet_read_dictionary(ParquetReader *reader, const Node *node, const Dictionary **dictionary, Error *error);

#endif
