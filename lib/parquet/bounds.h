/* What a file's statistics, page index and Bloom filters can be trusted to say. What cannot be read says nothing. */
#ifndef PARQUET_BOUNDS_H
#define PARQUET_BOUNDS_H

#include "parquet/file.h"

typedef struct {
    Value min, max; /* null if unknown; NaN lies outside them */
    bool may_be_null, may_have_values, may_be_nan;
} Bounds;

/* Values borrow from the file and the arena. */
Bounds parquet_chunk_bounds(const ParquetFile *file, uint32_t group, uint32_t leaf, Arena *arena);

typedef struct {
    int64_t first_row, end_row;
    Bounds bounds;
} PageBounds;

/* Returns how many pages there are, or 0 if the chunk has no index. */
size_t parquet_page_bounds(const ParquetFile *file, uint32_t group, uint32_t leaf, PageBounds **pages, Arena *arena);

/* For a value of exactly the leaf's kind and scale. */
bool parquet_may_contain(const ParquetFile *file, uint32_t group, uint32_t leaf, const Value *value);

/* Bloom filters, where the build has xxHash. */
extern uint64_t (*const bloom_hash)(Slice plain);
enum { BLOOM_BLOCK_SIZE = 32 };

static inline uint64_t bloom_block_offset(uint64_t hash, uint64_t size) {
    return ((hash >> 32) * (size / BLOOM_BLOCK_SIZE) >> 32) * BLOOM_BLOCK_SIZE;
}

/* The bit that the hash sets in one of its block's eight words. */
static inline uint32_t bloom_bit(uint64_t hash, int word) {
    static const uint32_t salts[] = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                     0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
    return 1U << ((uint32_t)hash * salts[word] >> 27);
}

#endif
