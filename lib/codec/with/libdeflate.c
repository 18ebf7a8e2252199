/* Whole blocks of deflate data by libdeflate. */
#include "codec/flate.h"

#include <libdeflate.h>

bool flate_compress(Encoder *encoder, Slice plain, Buffer *out, Error *error) {
    if (!encoder->state)
        encoder->state = libdeflate_alloc_compressor(encoder->level);
    if (!encoder->state)
        return error_memory(error);
    size_t bound = libdeflate_deflate_compress_bound(encoder->state, plain.size);
    uint8_t *room = buffer_reserve(out, bound);
    if (!room)
        return error_memory(error);
    out->size += libdeflate_deflate_compress(encoder->state, plain.data, plain.size, room, bound);
    return true;
}

void flate_release(Encoder *encoder) { libdeflate_free_compressor(encoder->state); }

uint32_t flate_crc32(Slice bytes) { return libdeflate_crc32(0, bytes.data, bytes.size); }
