#include "parquet/chunk_store.h"

#include "codec/flate.h"
#include "parquet/bounds.h"

enum { ZSTD_LEVEL = 1, BLOOM_BITS_PER_VALUE = 11, MOST_KEPT = 2 * 1024 * 1024 };

Packing page_packing(void) {
    return codec_zstd.encoding && codec_zstd.encoding->compress ? PACKING_ZSTD : PACKING_NONE;
}

void page_packer_free(PagePacker *packer) {
    if (packer->encoder.state)
        codec_zstd.encoding->release(&packer->encoder);
    buffer_free(&packer->packed.bytes);
    buffer_free(&packer->header);
}

static void append_header(Buffer *out, const WrittenPage *page, Slice stored) {
    ThriftWriter header = {out, 0};
    thrift_put_integer(&header, HEADER_TYPE, THRIFT_I32, page->type);
    thrift_put_integer(&header, HEADER_PLAIN_SIZE, THRIFT_I32, page->plain_size);
    thrift_put_integer(&header, HEADER_SIZE, THRIFT_I32, (int64_t)stored.size);
    thrift_put_integer(&header, HEADER_CRC, THRIFT_I32, (int32_t)flate_crc32(stored));
    ThriftWriter details = thrift_put_struct(&header, page->type == PAGE_DATA ? HEADER_DATA : HEADER_DICTIONARY);
    thrift_put_integer(&details, V1_VALUES, THRIFT_I32, page->levels);
    thrift_put_integer(&details, V1_ENCODING, THRIFT_I32, page->encoding);
    if (page->type == PAGE_DATA) {
        thrift_put_integer(&details, V1_DEFINITION_ENCODING, THRIFT_I32, ENCODING_RLE);
        thrift_put_integer(&details, V1_REPETITION_ENCODING, THRIFT_I32, ENCODING_RLE);
    }
    thrift_end(&details);
    thrift_end(&header);
}

bool chunk_store_page(ChunkStore *store, const RawPages *raw, WrittenPage *page, PagePacker *packer, Error *error) {
    Slice body = {raw->bodies.data + page->offset, page->size};
    packer->encoder.level = ZSTD_LEVEL;
    packer->packed.bytes.size = packer->header.size = 0;
    if (page_packing() == PACKING_ZSTD) {
        if (!codec_zstd.encoding->compress(&packer->encoder, body, &packer->packed, error))
            return false;
        body = buffer_slice(&packer->packed.bytes);
    }
    append_header(&packer->header, page, body);
    if (!buffer_check(&packer->header, error))
        return false;
    page->plain_size += (uint32_t)packer->header.size;
    page->size = (uint32_t)(packer->header.size + body.size);
    pthread_mutex_lock(&store->lock);
    page->offset = store->stash.size;
    bool stored =
        stash_add(&store->stash, buffer_slice(&packer->header), error) && stash_add(&store->stash, body, error);
    pthread_mutex_unlock(&store->lock);
    /* Only a dictionary or a huge value is this large. */
    if (packer->packed.bytes.capacity > MOST_KEPT)
        buffer_free(&packer->packed.bytes);
    return stored;
}

static void append_bloom(Buffer *out, const ChunkWriter *chunk) {
    size_t size = BLOOM_BLOCK_SIZE, count = BUFFER_COUNT(&chunk->hashes, uint64_t);
    while (size * 8 < count * BLOOM_BITS_PER_VALUE)
        size *= 2;
    ThriftWriter header = {out, 0};
    thrift_put_integer(&header, BLOOM_SIZE, THRIFT_I32, (int64_t)size);
    for (int id = BLOOM_ALGORITHM; id <= BLOOM_COMPRESSION; id++)
        thrift_put_member(&header, id, BLOOM_ONLY_MEMBER);
    thrift_end(&header);
    buffer_append_repeated(out, 0, size);
    for (size_t i = 0; !out->failed && i < count; i++) {
        uint64_t hash = BUFFER_ITEMS(&chunk->hashes, uint64_t)[i];
        uint8_t *words = out->data + out->size - size + bloom_block_offset(hash, size);
        for (int word = 0; word < 8; word++, words += 4)
            store32(words, load32(words) | bloom_bit(hash, word));
    }
}

bool chunk_store_finish(ChunkStore *store, const ChunkWriter *chunk, Buffer *pages, ChunkPlace *place, Error *error) {
    *place = (ChunkPlace){store->stash.size, (uint32_t)pages->size, 0};
    if (chunk->leaf->has_bloom)
        append_bloom(pages, chunk);
    place->bloom_size = (uint32_t)pages->size - place->pages_size;
    return buffer_check(pages, error) && stash_add(&store->stash, buffer_slice(pages), error);
}
