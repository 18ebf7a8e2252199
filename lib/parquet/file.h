/* A Parquet file's footer: its columns, and where its row groups keep them. */
#ifndef PARQUET_FILE_H
#define PARQUET_FILE_H

#include "parquet/format.h"
#include "tuple/vector.h"

/* One element of the file's schema, as it is stored. */
typedef struct Element {
    Slice name;
    Physical physical;
    Repetition repetition;
    Logical logical;
    int64_t fixed_size, child_count, scale, precision;
    bool is_unsigned, is_local;
    struct Element *children;
} Element;

/* A column of stored values. */
typedef struct {
    const Element *element;
    Slice path; /* with dots, for messages */
    Field type;
    uint8_t max_definition, max_repetition;
    int order;
} Leaf;

/* How a value is put together from leaves. */
typedef struct Node {
    Field type;
    uint8_t definition;      /* from this level up it is not null */
    uint8_t item_definition; /* from this level up a list or map has items, */
    uint8_t item_repetition; /* and each further one repeats at this level */
    bool is_column;          /* rather than a part of one */
    uint32_t first_leaf, leaf_count;
    struct Node *children;
} Node;

typedef struct {
    Slice min, max, old_min, old_max; /* no data if absent */
    int64_t nulls, nans;              /* -1 if unknown */
} Statistics;

typedef struct {
    int64_t offset, size;
} Extent;

typedef struct {
    Extent bytes, column_index, offset_index;
    int64_t values, plain_size, bloom_offset;
    uint32_t encodings; /* a bit for each */
    Packing packing;
    bool only_codes; /* every data page uses the dictionary */
    Statistics statistics;
} Chunk;

typedef struct {
    Chunk *chunks; /* by leaf */
    uint32_t chunk_count;
    int64_t rows, size, midpoint;
} RowGroup;

typedef struct {
    int descriptor; /* borrowed */
    uint64_t size, identity;
    int64_t data_end, rows;
    Slice writer;
    const Zone *int96_zone; /* if not NULL, INT96 values are wall-clock times there */
    bool julian_dates, julian_int96;
    bool is_old_parquet_mr; /* before 1.8, whose statistics of bytes are wrong, among other faults */
    Schema schema;
    Node *columns;
    Leaf *leaves;
    RowGroup *groups;
    uint32_t leaf_count, group_count;
    Arena arena;
} ParquetFile;

/* Reads and checks the footer. Errors name no file. Close it either way. */
bool parquet_open(ParquetFile *file, int descriptor, Error *error);
/* The same, but it may stop after the schema, which starts the footer, and then shows no row groups. */
bool parquet_open_schema(ParquetFile *file, int descriptor, Error *error);
void parquet_close(ParquetFile *file);

/* Sets the schema, the columns and the leaves from the elements, which are in depth-first order. */
bool parquet_build_schema(ParquetFile *file, const Element *elements, size_t count, Error *error);

/* The row groups, with each column's encodings and statistics. */
void parquet_describe(const ParquetFile *file, Buffer *out);

#endif
