/* LZ4's own frame format, and raw LZ4 blocks in Hadoop's framing. */
#include "codec/hadoop.h"
#include "codec/optional.h"

#include <lz4.h>
#include <lz4frame.h>
#include <lz4hc.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static bool reset(Decoder *decoder, Error *error) {
    LZ4F_dctx **context = decoder->state;
    if (!*context && LZ4F_isError(LZ4F_createDecompressionContext(context, LZ4F_VERSION)))
        return error_memory(error);
    LZ4F_resetDecompressionContext(*context);
    return true;
}

static bool run(Decoder *decoder, Error *error) {
    size_t taken = decoder->input.size, made = decoder->room;
    size_t result =
        LZ4F_decompress(*(LZ4F_dctx **)decoder->state, decoder->output, &made, decoder->input.data, &taken, NULL);
    if (LZ4F_isError(result))
        return error_set(error, "damaged lz4 data (%s)", LZ4F_getErrorName(result));
    decoder_advance(decoder, decoder->input.size - taken, decoder->room - made);
    decoder->finished = result == 0;
    return true;
}

static void release(Decoder *decoder) { LZ4F_freeDecompressionContext(*(LZ4F_dctx **)decoder->state); }

static size_t block_size(int level) {
    (void)level;
    return MIB;
}

/* Independent blocks, so that those from any thread fit in one frame. `join` adds the checksum. */
static bool compress_block(Encoder *encoder, Slice plain, PackedBlock *block, Error *error) {
    LZ4F_preferences_t preferences = {
        .frameInfo = {.blockSizeID = LZ4F_max1MB, .blockMode = LZ4F_blockIndependent},
        .compressionLevel = encoder->level,
        .autoFlush = 1,
    };
    size_t bound = LZ4F_HEADER_SIZE_MAX + LZ4F_compressBound(plain.size, &preferences);
    uint8_t *room = buffer_reserve(&block->bytes, bound);
    if (!room ||
        (!encoder->state && LZ4F_isError(LZ4F_createCompressionContext((LZ4F_cctx **)&encoder->state, LZ4F_VERSION))))
        return error_memory(error);
    size_t size = LZ4F_compressBegin(encoder->state, room, bound, &preferences);
    if (!LZ4F_isError(size))
        size = LZ4F_compressUpdate(encoder->state, room, bound, plain.data, plain.size, NULL);
    if (LZ4F_isError(size))
        return error_set(error, "lz4 failed: %s", LZ4F_getErrorName(size));
    block->bytes.size = size;
    return true;
}

static void join(Joiner *joiner, const PackedBlock *block, Buffer *out) {
    XXH32_state_t *checksum = (void *)buffer_reserve(&joiner->table, sizeof *checksum);
    if (!checksum)
        return;
    if (!joiner->blocks) {
        /* Independent blocks of up to 1 MiB, and a checksum of the content. */
        buffer_append(out, "\x04\x22\x4d\x18\x64\x60\x85", 7);
        XXH32_reset(checksum, 0);
    }
    if (block) {
        buffer_append_slice(out, buffer_slice(&block->bytes));
        XXH32_update(checksum, block->plain.data, block->plain.size);
    } else {
        buffer_append_number(out, (uint64_t)XXH32_digest(checksum) << 32, 8);
    }
}

static void release_encoder(Encoder *encoder) { LZ4F_freeCompressionContext(encoder->state); }

const DecoderSteps lz4_decoding = {sizeof(LZ4F_dctx *), reset, run, release};
const EncoderSteps lz4_encoding = {1, 12, block_size, compress_block, join, release_encoder};

static bool decode_chunk(Slice chunk, uint8_t *to, size_t room, size_t *size) {
    int made = LZ4_decompress_safe((const char *)chunk.data, (char *)to, (int)chunk.size, (int)room);
    *size = (size_t)MAX(made, 0);
    return made >= 0;
}

static bool run_framed(Decoder *decoder, Error *error) { return hadoop_run(decoder, decode_chunk, error); }

/* The most that is sure to fit Hadoop's 256 KiB buffer once compressed. */
static size_t chunk_size(int level) {
    (void)level;
    return 261100;
}

static bool compress_chunk(Encoder *encoder, Slice plain, PackedBlock *block, Error *error) {
    int bound = LZ4_compressBound((int)plain.size), size = 0;
    char *room = (char *)buffer_reserve(&block->bytes, (size_t)bound);
    if (room && encoder->level < LZ4HC_CLEVEL_MIN)
        size = LZ4_compress_default((const char *)plain.data, room, (int)plain.size, bound);
    else if (room)
        size = LZ4_compress_HC((const char *)plain.data, room, (int)plain.size, bound, encoder->level);
    block->bytes.size = (size_t)size;
    return size > 0 || error_memory(error);
}

const DecoderSteps hadoop_lz4_decoding = {sizeof(HadoopState), hadoop_reset, run_framed, hadoop_release};
const EncoderSteps hadoop_lz4_encoding = {1, 12, chunk_size, compress_chunk, hadoop_join, NULL};

static bool run_raw(Decoder *decoder, Error *error) { return hadoop_run_raw(decoder, decode_chunk, error); }

const DecoderSteps raw_lz4_decoding = {sizeof(HadoopState), hadoop_reset, run_raw, hadoop_release};
