/* Compressed pages wait here until the file's types are known, and each chunk's can be written together. */
#ifndef PARQUET_CHUNK_STORE_H
#define PARQUET_CHUNK_STORE_H

#include "base/stash.h"
#include "codec/codec.h"
#include "parquet/chunk_writer.h"

#include <pthread.h>

/* Zero-initialise it, and set the lock. */
typedef struct {
    pthread_mutex_t lock;
    Stash stash;
} ChunkStore;

/* One thread's. Zero-initialise it to start. */
typedef struct {
    Encoder encoder;
    PackedBlock packed;
    Buffer header;
} PagePacker;

void page_packer_free(PagePacker *packer);
Packing page_packing(void);

/* On any thread: compresses and stores one of the pages, and sets its place and sizes to the stored ones. */
bool chunk_store_page(ChunkStore *store, const RawPages *raw, WrittenPage *page, PagePacker *packer, Error *error);

/* Where the list of a chunk's pages lies, and then its Bloom filter. Zeroed, it stands for no chunk. */
typedef struct {
    uint64_t offset;
    uint32_t pages_size, bloom_size;
} ChunkPlace;

/* Stores the list of a finished chunk's stored pages, which it overwrites. */
bool chunk_store_finish(ChunkStore *store, const ChunkWriter *chunk, Buffer *pages, ChunkPlace *place, Error *error);

#endif
