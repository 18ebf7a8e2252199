/* Zstandard. It is written in the seekable format: independent frames, then a table of their sizes. */
#include "codec/zstd.h"

#include "codec/optional.h"

#include <zstd.h>
#include <zstd_errors.h>

typedef struct {
    ZSTD_DCtx *context;
    uint8_t head[sizeof zstd_promise];
    size_t head_size;
} ZstdState;

static bool check(size_t result, Error *error) {
    if (!ZSTD_isError(result))
        return true;
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return error_set(error, "the zstd window is over the limit of %d MiB", 1 << (CODEC_MAX_WINDOW_LOG - 20));
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return error_memory(error);
    return error_set(error, "damaged zstd data (%s)", ZSTD_getErrorName(result));
}

static bool reset(Decoder *decoder, Error *error) {
    ZstdState *zstd = decoder->state;
    zstd->head_size = 0;
    if (!zstd->context)
        zstd->context = ZSTD_createDCtx();
    if (!zstd->context)
        return error_memory(error);
    ZSTD_DCtx_reset(zstd->context, ZSTD_reset_session_only);
    return check(ZSTD_DCtx_setParameter(zstd->context, ZSTD_d_windowLogMax, CODEC_MAX_WINDOW_LOG), error);
}

static bool run(Decoder *decoder, Error *error) {
    ZstdState *zstd = decoder->state;
    ZSTD_inBuffer input = {decoder->input.data, decoder->input.size, 0};
    ZSTD_outBuffer output = {decoder->output, decoder->room, 0};
    size_t result = ZSTD_decompressStream(zstd->context, &output, &input);
    size_t kept = MIN(input.pos, sizeof zstd->head - zstd->head_size);
    memcpy(zstd->head + zstd->head_size, input.src, kept);
    zstd->head_size += kept;
    decoder_advance(decoder, input.size - input.pos, output.size - output.pos);
    decoder->finished = result == 0;
    if (decoder->finished)
        decoder->expects_more = zstd_expects_more((Slice){zstd->head, zstd->head_size}, decoder->expects_more);
    return check(result, error);
}

static void release(Decoder *decoder) { ZSTD_freeDCtx(((ZstdState *)decoder->state)->context); }

static size_t block_size(int level) { return level <= 9 ? 2 * MIB : 8 * MIB; }

static bool compress_block(Encoder *encoder, Slice plain, PackedBlock *block, Error *error) {
    if (!encoder->state)
        encoder->state = ZSTD_createCCtx();
    size_t bound = ZSTD_compressBound(plain.size);
    uint8_t *room = buffer_reserve(&block->bytes, bound);
    if (!encoder->state || !room)
        return error_memory(error);
    ZSTD_CCtx_setParameter(encoder->state, ZSTD_c_compressionLevel, encoder->level);
    ZSTD_CCtx_setParameter(encoder->state, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(encoder->state, room, bound, plain.data, plain.size);
    if (ZSTD_isError(size))
        return error_set(error, "zstd failed: %s", ZSTD_getErrorName(size));
    block->bytes.size = size;
    return true;
}

static void append_frame(Joiner *joiner, Slice frame, size_t plain_size, Buffer *out) {
    buffer_append_slice(out, frame);
    buffer_append_number(&joiner->table, frame.size, 4);
    buffer_append_number(&joiner->table, plain_size, 4);
}

static void join(Joiner *joiner, const PackedBlock *block, Buffer *out) {
    static const uint8_t empty_frame[] = {0x28, 0xb5, 0x2f, 0xfd, 0x20, 0, 1, 0, 0};
    if (block) {
        append_frame(joiner, buffer_slice(&block->bytes), block->plain.size, out);
        if (!joiner->blocks)
            append_frame(joiner, (Slice){zstd_promise, sizeof zstd_promise}, 0, out);
        return;
    }
    if (!joiner->blocks)
        append_frame(joiner, (Slice){empty_frame, sizeof empty_frame}, 0, out);
    buffer_append_number(out, ZSTD_SEEK_TABLE_MAGIC, 4);
    buffer_append_number(out, joiner->table.size + ZSTD_SEEK_FOOTER_SIZE, 4);
    buffer_append_slice(out, buffer_slice(&joiner->table));
    buffer_append_number(out, joiner->table.size / ZSTD_SEEK_ENTRY_SIZE, 4);
    buffer_append_byte(out, 0); /* the table has no checksums: the frames do */
    buffer_append_number(out, ZSTD_SEEK_FOOTER_MAGIC, 4);
}

static void release_encoder(Encoder *encoder) { ZSTD_freeCCtx(encoder->state); }

const DecoderSteps zstd_decoding = {sizeof(ZstdState), reset, run, release};
const EncoderSteps zstd_encoding = {3, 19, block_size, compress_block, join, release_encoder};
