/* The distinct values of a column chunk that is being written, numbered as they come. */
#ifndef PARQUET_CHUNK_DICTIONARY_H
#define PARQUET_CHUNK_DICTIONARY_H

#include "parquet/extremes.h"
#include "parquet/plain.h"

enum { DICTIONARY_STEP = 256 };

/* Zero-initialise it, and set the first member. */
typedef struct {
    Physical physical;
    uint32_t count, hashed;
    Buffer slots, entries;
    Buffer small;   /* by value, the codes of small integers, plus one */
    size_t largest; /* the size that `entries` ever had */
} ChunkDictionary;

static inline size_t chunk_dictionary_memory(const ChunkDictionary *dictionary) {
    return dictionary->slots.size + dictionary->small.size + MAX(dictionary->entries.size, dictionary->largest);
}

/*
 * Finds or adds 1 to DICTIONARY_STEP values, and widens the extremes of the page with that number to hold them.
 * False if memory ran out.
 */
bool chunk_dictionary_encode(ChunkDictionary *dictionary, const Plains *values, uint32_t page, uint32_t *codes,
                             Extremes *extremes);
/* Appends, as PLAIN, the entries that the codes stand for, or all if `codes` is NULL. Ends the encoding. */
void chunk_dictionary_append(ChunkDictionary *dictionary, const uint32_t *codes, size_t count, Buffer *out);
/* Keeps the memory, since the next chunk is likely to need as much. */
void chunk_dictionary_clear(ChunkDictionary *dictionary);
void chunk_dictionary_free(ChunkDictionary *dictionary);

#endif
