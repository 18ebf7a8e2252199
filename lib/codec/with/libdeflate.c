/* Whole blocks of deflate data by libdeflate. */
#include "codec/flate.h"
#include "codec/gzip.h"

#include <libdeflate.h>
#include <stdlib.h>

enum { DEFAULT_LEVEL = 6 };

typedef struct {
    struct libdeflate_compressor *usual, *deeper;
} Compressors;

/*
 * gzip's level 6 searches 128 earlier matches, and libdeflate's levels 6 and 7 search 35 and 100. To come near
 * gzip's size at a fraction of its time, a third of the blocks take the higher one. Their content picks them, so
 * that the output does not depend on the threads.
 */
static struct libdeflate_compressor *choose_compressor(Encoder *encoder, Slice plain) {
    if (!encoder->state)
        encoder->state = calloc(1, sizeof(Compressors));
    Compressors *both = encoder->state;
    if (!both)
        return NULL;
    bool goes_deeper =
        encoder->level == DEFAULT_LEVEL && flate_crc32((Slice){plain.data, MIN(plain.size, KIB)}) % 3 == 0;
    struct libdeflate_compressor **chosen = goes_deeper ? &both->deeper : &both->usual;
    if (!*chosen)
        *chosen = libdeflate_alloc_compressor(goes_deeper ? DEFAULT_LEVEL + 1 : encoder->level);
    return *chosen;
}

bool flate_compress(Encoder *encoder, Slice plain, Buffer *out, Error *error) {
    struct libdeflate_compressor *compressor = choose_compressor(encoder, plain);
    size_t bound = libdeflate_deflate_compress_bound(compressor, plain.size);
    uint8_t *room = buffer_reserve(out, bound);
    if (!compressor || !room)
        return error_memory(error);
    out->size += libdeflate_deflate_compress(compressor, plain.data, plain.size, room, bound);
    return true;
}

void flate_release(Encoder *encoder) {
    Compressors *both = encoder->state;
    if (both) {
        libdeflate_free_compressor(both->usual);
        libdeflate_free_compressor(both->deeper);
    }
    free(both);
}

uint32_t flate_compressor_crc32(Slice bytes) { return libdeflate_crc32(0, bytes.data, bytes.size); }

void flate_decode_bgzf(Slice *members, Buffer *plain) {
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    while (decompressor && members->size && buffer_reserve(plain, BGZF_MAX_MEMBER)) {
        size_t size = bgzf_member_size(members->data), packed = size - BGZF_HEADER_SIZE - BGZF_TRAILER_SIZE, used, made;
        const uint8_t *body = members->data + BGZF_HEADER_SIZE, *trailer = body + packed;
        uint8_t *to = plain->data + plain->size;
        if (libdeflate_deflate_decompress_ex(decompressor, body, packed, to, BGZF_MAX_MEMBER, &used, &made) !=
                LIBDEFLATE_SUCCESS ||
            used != packed || load32(trailer) != flate_crc32((Slice){to, made}) || load32(trailer + 4) != made)
            break;
        plain->size += made;
        *members = slice_from(*members, size);
    }
    libdeflate_free_decompressor(decompressor);
}
