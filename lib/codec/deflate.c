/* Hadoop's .deflate, which is a zlib stream (RFC 1950), and the calls into zlib that gzip shares. */
#include "codec/flate.h"

#include <stdlib.h>

bool flate_run_zlib(Decoder *decoder, z_stream *stream, int flush, Error *error) {
    stream->next_in = decoder->input.data;
    stream->avail_in = (uInt)decoder->input.size;
    stream->next_out = decoder->output;
    stream->avail_out = (uInt)decoder->room;
    int result = inflate(stream, flush);
    decoder_advance(decoder, stream->avail_in, stream->avail_out);
    decoder->finished = result == Z_STREAM_END;
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
        return true;
    if (result == Z_MEM_ERROR)
        return error_memory(error);
    return error_set(error, "damaged %s data (%s)", decoder->codec->name,
                     stream->msg ? stream->msg : "needs a dictionary");
}

bool flate_compress_zlib(Encoder *encoder, Slice plain, int flush, Buffer *out, Error *error) {
    z_stream *stream = encoder->state;
    if (!stream) {
        stream = encoder->state = calloc(1, sizeof *stream);
        if (!stream ||
            deflateInit2(stream, MIN(encoder->level, 9), Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
            return error_memory(error);
    }
    deflateReset(stream);
    stream->next_in = plain.data;
    stream->avail_in = (uInt)plain.size;
    stream->avail_out = (uInt)deflateBound(stream, plain.size) + 16;
    stream->next_out = buffer_reserve(out, stream->avail_out);
    if (!stream->next_out)
        return error_memory(error);
    int result = deflate(stream, flush);
    buffer_end_at(out, stream->next_out);
    return (result >= 0 && stream->avail_out) || error_set(error, "zlib failed with code %d", result);
}

void flate_release_zlib(Encoder *encoder) {
    deflateEnd(encoder->state);
    free(encoder->state);
}

static bool reset(Decoder *decoder, Error *error) {
    z_stream *stream = decoder->state;
    return (stream->state ? inflateReset(stream) : inflateInit(stream)) == Z_OK || error_memory(error);
}

static bool run(Decoder *decoder, Error *error) { return flate_run_zlib(decoder, decoder->state, Z_NO_FLUSH, error); }

static void release(Decoder *decoder) { inflateEnd(decoder->state); }

static size_t block_size(int level) {
    (void)level;
    return MIB;
}

static bool compress_block(Encoder *encoder, Slice plain, PackedBlock *block, Error *error) {
    block->note = adler32_z(1, plain.data, plain.size);
    return flate_compress_zlib(encoder, plain, Z_SYNC_FLUSH, &block->bytes, error);
}

/* The blocks make one stream, because most readers of this format stop at the first stream's end. */
static void join(Joiner *joiner, const PackedBlock *block, Buffer *out) {
    if (!joiner->blocks) {
        buffer_append(out, "\x78\x9c", 2);
        joiner->checksum = 1;
    }
    if (block) {
        buffer_append_slice(out, buffer_slice(&block->bytes));
        joiner->checksum = (uint32_t)adler32_combine(joiner->checksum, block->note, (z_off_t)block->plain.size);
    } else {
        buffer_append(out, "\3\0", 2); /* an empty final block */
        buffer_append_number(out, __builtin_bswap32(joiner->checksum), 4);
    }
}

const Codec codec_deflate = {
    .name = "deflate",
    .ending = ".deflate",
    .decoding = &(const DecoderSteps){sizeof(z_stream), reset, run, release},
    .encoding = &(const EncoderSteps){6, 9, block_size, compress_block, join, flate_release_zlib},
};
