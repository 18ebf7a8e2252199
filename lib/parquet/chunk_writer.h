/* Encodes one leaf's values in one row group: pages, dictionary, statistics, page index and Bloom filter. */
#ifndef PARQUET_CHUNK_WRITER_H
#define PARQUET_CHUNK_WRITER_H

#include "codec/codec.h"
#include "parquet/extremes.h"
#include "parquet/layout.h"

/* What one thread's chunks share. Zero-initialise it to start. */
typedef struct {
    Encoder encoder;
    PackedBlock packed;
    Buffer body;
} PagePacker;

void page_packer_free(PagePacker *packer);

typedef struct {
    uint32_t hash, number; /* the number of an entry, plus one */
    uint64_t word;         /* a short entry's bytes; else where they start, and their size in the upper half */
} DictionarySlot;

/* Zero-initialise it to start. It keeps its memory from one chunk to the next. */
typedef struct {
    const Branch *leaf;
    Physical physical;
    bool uses_codes;
    uint32_t coded_pages;
    Buffer entries, entry_bytes, slots; /* the dictionary */

    Buffer definitions, repetitions, codes, plain; /* the page in hand */
    uint32_t page_rows, page_limit, page_values;
    Extremes page_extremes;

    Buffer dictionary_page, data_pages, pages, hashes;
    uint64_t rows, levels, nulls, plain_size;
    Extremes extremes;
} ChunkWriter;

void chunk_start(ChunkWriter *chunk, const Branch *leaf, uint32_t page_limit);
/* Adds padded PLAIN bytes. Each value, and each null, also needs its levels. */
void chunk_add_value(ChunkWriter *chunk, Slice plain);

static inline void chunk_add_levels(ChunkWriter *chunk, uint32_t repetition, uint32_t definition) {
    buffer_append_number(&chunk->definitions, definition, 4);
    if (chunk->leaf->repetition)
        buffer_append_number(&chunk->repetitions, repetition, 4);
}

bool chunk_end_page(ChunkWriter *chunk, PagePacker *packer, Error *error);

static inline bool chunk_end_row(ChunkWriter *chunk, PagePacker *packer, Error *error) {
    return (++chunk->page_rows < chunk->page_limit && chunk->plain.size + chunk->definitions.size < MIB &&
            (!chunk->uses_codes || chunk->entry_bytes.size < 2 * MIB)) ||
           chunk_end_page(chunk, packer, error);
}

/* All of the above for the rows of a flat column. A null has no data. */
bool chunk_add_rows(ChunkWriter *chunk, const Slice *plains, size_t count, PagePacker *packer, Error *error);

/* Afterwards the chunk's bytes are its dictionary page, then its data pages. */
bool chunk_finish(ChunkWriter *chunk, PagePacker *packer, Error *error);
/* For a chunk stored at `offset`: appends its indexes to `extras`, stored at `extras_offset`, and its ColumnChunk. */
void chunk_describe(const ChunkWriter *chunk, uint64_t offset, Buffer *extras, uint64_t extras_offset, Buffer *footer);
/* Between chunks that are finished or not yet started: exchanges the memory that they need in between. */
void chunk_swap_scratch(ChunkWriter *a, ChunkWriter *b);
void chunk_free(ChunkWriter *chunk);

#endif
