/* Reads one leaf's pages in one row group. Pages that no wanted row lies in are never read past their header. */
#ifndef PARQUET_LEAF_H
#define PARQUET_LEAF_H

#include "parquet/bits.h"
#include "parquet/page.h"

/* Zero-initialise it. Its buffers are reused from chunk to chunk. */
typedef struct {
    const ParquetFile *file;
    const Leaf *leaf;
    const Chunk *chunk;
    PageReader *pages;
    int64_t position; /* of the next entry: a value, a null or an empty list */
    int64_t next_page;

    PageHeader dictionary_page; /* its offset is 0 until one is seen */
    Dictionary dictionary;      /* its identity is 0 until it is read */
    Buffer dictionary_bytes;
    Arena dictionary_arena;

    PageHeader page;
    int64_t left; /* of its entries */
    bool loaded, coded;
    Buffer bytes, transcoded, previous, gathered, old_levels[2];
    Hybrid repetitions, definitions, codes;
    Cursor plain;
    const uint8_t *base;
} LeafReader;

void leaf_start(LeafReader *reader, const ParquetFile *file, uint32_t group, uint32_t leaf, PageReader *pages);
void leaf_free(LeafReader *reader);

/* Moves to an entry, which in a leaf that does not repeat is a row. */
bool leaf_seek(LeafReader *reader, int64_t position, Error *error);

/*
 * For a leaf that does not repeat: the selected rows, counted from `first`. The vector lasts until the next call,
 * and as long as the arena.
 */
bool leaf_read_rows(LeafReader *reader, int64_t first, Selection rows, Vector *vector, Arena *arena, Error *error);

/* The next entries of one page, with a value for each. */
typedef struct {
    uint32_t count;
    uint32_t *repetitions, *definitions;
    Vector values;
} Entries;

/* At the chunk's end there are none. */
bool leaf_read_entries(LeafReader *reader, uint32_t most, Entries *entries, Arena *arena, Error *error);

/* Sets NULL if the chunk has none. */
bool leaf_dictionary(LeafReader *reader, const Dictionary **dictionary, Error *error);

#endif
