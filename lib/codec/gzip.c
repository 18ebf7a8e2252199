/* gzip (RFC 1952). It is written as BGZF: members of at most 64 KiB that state their own size. */
#include "codec/gzip.h"

#include "codec/cutter.h"
#include "codec/flate.h"

#include <stdlib.h>

const uint8_t bgzf_header[BGZF_HEADER_SIZE] = {0x1f, 0x8b, 8, 4, [9] = 0xff, 6, 0, 'B', 'C', 2};

/* zlib always reads the header, since ISA-L mishandles one that spans two buffers. */
typedef struct {
    z_stream stream;
    gz_header header;
    uint8_t extra[4];
    bool in_body;
    uint64_t bytes_out_before;
    void *body;
} GzipState;

static Magic magic(Slice head) { return magic_compare(head, "\x1f\x8b", 2); }

static bool reset(Decoder *decoder, Error *error) {
    GzipState *gzip = decoder->state;
    if ((gzip->stream.state ? inflateReset(&gzip->stream) : inflateInit2(&gzip->stream, 16 + MAX_WBITS)) != Z_OK)
        return error_memory(error);
    memset(gzip->extra, 0, sizeof gzip->extra);
    gzip->header = (gz_header){.extra = gzip->extra, .extra_max = sizeof gzip->extra};
    inflateGetHeader(&gzip->stream, &gzip->header);
    gzip->in_body = false;
    gzip->bytes_out_before = decoder->bytes_out;
    return flate_body_start(&gzip->body, error);
}

static bool run(Decoder *decoder, Error *error) {
    GzipState *gzip = decoder->state;
    if (!gzip->in_body) {
        bool sound = flate_run_zlib(decoder, &gzip->stream, Z_BLOCK, error);
        gzip->in_body = gzip->stream.data_type & ZLIB_AT_BLOCK_START;
        return sound;
    }
    bool sound = flate_body_run(gzip->body, decoder, &gzip->stream, error);
    /* BGZF ends with an empty member, so a cut between members shows. */
    decoder->expects_more = memcmp(gzip->extra, "BC\2", 4) == 0 && decoder->bytes_out > gzip->bytes_out_before;
    return sound;
}

static void release(Decoder *decoder) {
    GzipState *gzip = decoder->state;
    inflateEnd(&gzip->stream);
    free(gzip->body);
}

static size_t block_size(int level) {
    (void)level;
    return BGZF_MAX_PLAIN;
}

static void end_member(Buffer *out, size_t start, Slice plain) {
    buffer_append_number(out, flate_crc32(plain), 4);
    buffer_append_number(out, plain.size, 4);
    if (!out->failed)
        store16(out->data + start + BGZF_HEADER_SIZE - 2, (uint16_t)(out->size - start - 1));
}

static bool compress_block(Encoder *encoder, Slice plain, PackedBlock *block, Error *error) {
    buffer_append(&block->bytes, bgzf_header, sizeof bgzf_header);
    if (!flate_compress(encoder, plain, &block->bytes, error))
        return false;
    end_member(&block->bytes, 0, plain);
    return block->bytes.size <= BGZF_MAX_MEMBER || error_set(error, "a block grew past BGZF's limit");
}

static void join(Joiner *joiner, const PackedBlock *block, Buffer *out) {
    (void)joiner;
    if (block) {
        buffer_append_slice(out, buffer_slice(&block->bytes));
        return;
    }
    size_t start = out->size;
    buffer_append(out, bgzf_header, sizeof bgzf_header);
    buffer_append(out, "\3\0", 2);
    end_member(out, start, slice_of(""));
}

const Codec codec_gzip = {
    .name = "gzip",
    .ending = ".gz",
    .magic = magic,
    .cutting = &gzip_cutting,
    .decoding = &(const DecoderSteps){sizeof(GzipState), reset, run, release},
    .encoding = &(const EncoderSteps){6, 9, block_size, compress_block, join, flate_release},
};
