/* Encodes one leaf's values in one row group as pages, with a dictionary for as long as that pays. */
#ifndef PARQUET_CHUNK_WRITER_H
#define PARQUET_CHUNK_WRITER_H

#include "parquet/chunk_dictionary.h"
#include "parquet/layout.h"

typedef struct {
    PageType type;
    Encoding encoding;
    uint32_t rows, levels, nulls; /* a dictionary's entries count as levels */
    uint32_t size, plain_size;    /* once it is stored, both include its header */
    uint64_t offset;              /* among the bodies, or in the store */
    Extremes bounds;
} WrittenPage;

/* Pages that are not yet compressed. */
typedef struct {
    Buffer pages; /* WrittenPage */
    Buffer bodies;
} RawPages;

typedef struct {
    uint32_t page_rows;
    size_t page_memory, dictionary_memory;
} ChunkLimits;

/* Zero-initialise it to start. */
typedef struct {
    const Branch *leaf;
    Physical physical;
    ChunkLimits limits; /* may change between calls */
    RawPages made;      /* for the owner to take */
    Buffer hashes;      /* for the Bloom filter */

    ChunkDictionary dictionary;
    bool uses_codes;
    uint32_t coded_pages;

    WrittenPage page;                /* the one in hand */
    Buffer definitions, repetitions; /* a flat column has none before the page's first null */
    Buffer values;                   /* codes, or PLAIN */
} ChunkWriter;

/* Borrows the leaf until the chunk is finished. */
void chunk_start(ChunkWriter *chunk, const Branch *leaf);

/* For a flat column. `nulls` may be NULL. */
bool chunk_add_rows(ChunkWriter *chunk, Plains values, const uint8_t *nulls, uint32_t rows, Error *error);

/* For a leaf of a nested one. `value` is NULL below the leaf's own definition level. */
void chunk_add_part(ChunkWriter *chunk, const Plains *value, uint32_t repetition, uint32_t definition);
bool chunk_end_row(ChunkWriter *chunk, Error *error);

/* Makes the last pages. */
bool chunk_finish(ChunkWriter *chunk, Error *error);
/* At any time: frees all that it holds. */
void chunk_abandon(ChunkWriter *chunk);

void raw_pages_free(RawPages *pages);

#endif
