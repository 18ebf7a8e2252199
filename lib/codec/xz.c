/* xz. It is written as one stream of blocks whose headers state their sizes, as `xz -T` does. */
#include "codec/xz.h"

#include "codec/cutter.h"

#include <stdlib.h>

#define MEMORY_LIMIT (((uint64_t)1 << CODEC_MAX_WINDOW_LOG) + 2 * MIB)

static const lzma_stream_flags stream_flags = {.check = LZMA_CHECK_CRC64};

bool xz_check(lzma_ret result, Error *error) {
    if (result == LZMA_OK || result == LZMA_STREAM_END || result == LZMA_BUF_ERROR)
        return true;
    if (result == LZMA_MEMLIMIT_ERROR)
        return error_set(error, "the xz window is over the limit of %d MiB", 1 << (CODEC_MAX_WINDOW_LOG - 20));
    if (result == LZMA_OPTIONS_ERROR)
        return error_set(error, "the xz data uses a filter that liblzma does not know");
    return result == LZMA_MEM_ERROR ? error_memory(error) : error_set(error, "damaged xz data");
}

static Magic magic(Slice head) { return magic_compare(head, "\3757zXZ", 6); }

static bool reset(Decoder *decoder, Error *error) {
    return xz_check(lzma_stream_decoder(decoder->state, MEMORY_LIMIT, 0), error);
}

static bool run(Decoder *decoder, Error *error) {
    lzma_stream *stream = decoder->state;
    stream->next_in = decoder->input.data;
    stream->avail_in = decoder->input.size;
    stream->next_out = decoder->output;
    stream->avail_out = decoder->room;
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    decoder_advance(decoder, stream->avail_in, stream->avail_out);
    decoder->finished = result == LZMA_STREAM_END;
    return xz_check(result, error);
}

static void release(Decoder *decoder) { lzma_end(decoder->state); }

static size_t block_size(int level) { return level <= 6 ? 2 * MIB : 2 * MIB << (level - 6); }

static bool compress_block(Encoder *encoder, Slice plain, PackedBlock *packed, Error *error) {
    lzma_options_lzma options;
    lzma_lzma_preset(&options, (uint32_t)encoder->level);
    options.dict_size = MIN(options.dict_size, (uint32_t)block_size(encoder->level));
    lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};
    /* The header is sized for the worst case, and written once the real sizes are known. */
    size_t bound = lzma_block_buffer_bound(plain.size) + plain.size / 64;
    lzma_block block = {
        .check = stream_flags.check, .filters = filters, .compressed_size = bound, .uncompressed_size = plain.size};
    if (!encoder->state)
        encoder->state = calloc(1, sizeof(lzma_stream));
    lzma_stream *stream = encoder->state;
    uint8_t *room = buffer_reserve(&packed->bytes, bound);
    if (!stream || !room || lzma_block_header_size(&block) != LZMA_OK || lzma_block_encoder(stream, &block) != LZMA_OK)
        return error_memory(error);
    stream->next_in = plain.data;
    stream->avail_in = plain.size;
    stream->next_out = room + block.header_size;
    stream->avail_out = bound - block.header_size;
    if (lzma_code(stream, LZMA_FINISH) != LZMA_STREAM_END || lzma_block_header_encode(&block, room) != LZMA_OK)
        return error_set(error, "liblzma failed to compress a block");
    buffer_end_at(&packed->bytes, stream->next_out);
    packed->note = lzma_block_unpadded_size(&block);
    return true;
}

void xz_append_header(const lzma_stream_flags *flags, Buffer *out) {
    uint8_t header[LZMA_STREAM_HEADER_SIZE];
    if (lzma_stream_header_encode(flags, header) == LZMA_OK)
        buffer_append(out, header, sizeof header);
}

void xz_append_end(const lzma_stream_flags *header_flags, uint64_t blocks, Slice sizes, Buffer *out) {
    size_t start = out->size;
    buffer_append_byte(out, 0);
    buffer_append_varint(out, blocks);
    buffer_append_slice(out, sizes);
    buffer_append_repeated(out, 0, (start - out->size) % 4);
    Slice index = slice_from(buffer_slice(out), start);
    buffer_append_number(out, lzma_crc32(index.data, index.size, 0), 4);
    lzma_stream_flags flags = *header_flags;
    flags.backward_size = out->size - start;
    uint8_t footer[LZMA_STREAM_HEADER_SIZE];
    if (lzma_stream_footer_encode(&flags, footer) == LZMA_OK)
        buffer_append(out, footer, sizeof footer);
}

static void join(Joiner *joiner, const PackedBlock *block, Buffer *out) {
    if (!joiner->blocks)
        xz_append_header(&stream_flags, out);
    if (!block) {
        xz_append_end(&stream_flags, joiner->blocks, buffer_slice(&joiner->table), out);
        return;
    }
    buffer_append_slice(out, buffer_slice(&block->bytes));
    buffer_append_varint(&joiner->table, block->note);
    buffer_append_varint(&joiner->table, block->plain.size);
}

static void release_encoder(Encoder *encoder) {
    lzma_end(encoder->state);
    free(encoder->state);
}

const Codec codec_xz = {
    .name = "xz",
    .ending = ".xz",
    .magic = magic,
    .cutting = &xz_cutting,
    .decoding = &(const DecoderSteps){sizeof(lzma_stream), reset, run, release},
    .encoding = &(const EncoderSteps){6, 9, block_size, compress_block, join, release_encoder},
};
