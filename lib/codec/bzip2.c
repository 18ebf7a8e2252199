/* bzip2. Blocks are compressed apart and spliced, bit by bit, into one ordinary stream. */
#include "codec/bzip2.h"

#include "codec/cutter.h"

#include <bzlib.h>

static Magic magic(Slice head) {
    Magic match = magic_compare(head, "BZh", 3);
    if (match != MAGIC_YES || head.size == 3)
        return MIN(match, MAGIC_PARTIAL);
    if (head.data[3] < '1' || head.data[3] > '9')
        return MAGIC_NO;
    head = slice_from(head, 4);
    Magic block = magic_compare(head, "\x31\x41\x59\x26\x53\x59", 6),
          end = magic_compare(head, "\x17\x72\x45\x38\x50\x90", 6);
    return MAX(block, end);
}

static void release(Decoder *decoder) { BZ2_bzDecompressEnd(decoder->state); }

static bool reset(Decoder *decoder, Error *error) {
    release(decoder);
    return BZ2_bzDecompressInit(decoder->state, 0, 0) == BZ_OK || error_memory(error);
}

static bool run(Decoder *decoder, Error *error) {
    bz_stream *stream = decoder->state;
    stream->next_in = (char *)decoder->input.data;
    stream->avail_in = (unsigned)decoder->input.size;
    stream->next_out = (char *)decoder->output;
    stream->avail_out = (unsigned)decoder->room;
    int result = BZ2_bzDecompress(stream);
    decoder_advance(decoder, stream->avail_in, stream->avail_out);
    decoder->finished = result == BZ_STREAM_END;
    if (result == BZ_MEM_ERROR)
        return error_memory(error);
    return result >= 0 || error_set(error, "damaged bzip2 data");
}

/* A little under what libbz2 puts in a block, so that text with few runs makes exactly one. */
static size_t block_size(int level) { return (size_t)level * 99000; }

static bool compress_block(Encoder *encoder, Slice plain, PackedBlock *block, Error *error) {
    unsigned size = (unsigned)(plain.size + plain.size / 100 + 600);
    char *room = (char *)buffer_reserve(&block->bytes, size);
    if (!room ||
        BZ2_bzBuffToBuffCompress(room, &size, (char *)plain.data, (unsigned)plain.size, encoder->level, 0, 0) != BZ_OK)
        return error_memory(error);
    block->bytes.size = size;
    /* The note is where the end marker starts, ahead of the checksum and up to seven bits of padding. */
    block->note = 8 * (uint64_t)size - BZIP2_MARKER_BITS - BZIP2_CRC_BITS;
    while (bzip2_bits(block->bytes.data, block->note, BZIP2_MARKER_BITS) != BZIP2_END_MARKER)
        block->note--;
    return true;
}

static void append_number(Joiner *joiner, uint64_t value, unsigned count, Buffer *out) {
    value |= (uint64_t)joiner->spare_bits << count;
    count += joiner->spare_count;
    buffer_append_number(out, __builtin_bswap64(value << (64 - count)), count / 8);
    joiner->spare_count = count % 8;
    joiner->spare_bits = (uint8_t)(value & ((1U << count % 8) - 1));
}

void bzip2_append_bits(Joiner *joiner, const uint8_t *bytes, uint64_t from, uint64_t to, Buffer *out) {
    for (unsigned count; from < to; from += count) {
        count = (unsigned)MIN(to - from, 56);
        append_number(joiner, bzip2_bits(bytes, from, count), count, out);
    }
}

void bzip2_append_end(Joiner *joiner, Buffer *out) {
    append_number(joiner, BZIP2_END_MARKER, BZIP2_MARKER_BITS, out);
    append_number(joiner, joiner->checksum, BZIP2_CRC_BITS, out);
    append_number(joiner, 0, 7, out);
}

static void join(Joiner *joiner, const PackedBlock *block, Buffer *out) {
    if (!joiner->blocks)
        buffer_printf(out, "BZh%d", joiner->level);
    if (!block) {
        bzip2_append_end(joiner, out);
        return;
    }
    const uint8_t *bytes = block->bytes.data;
    uint32_t first = (uint32_t)bzip2_bits(bytes, BZIP2_HEADER_BITS + BZIP2_MARKER_BITS, BZIP2_CRC_BITS);
    uint32_t whole = (uint32_t)bzip2_bits(bytes, block->note + BZIP2_MARKER_BITS, BZIP2_CRC_BITS);
    /* Runs of four can swell the input into a second block; then the checksums differ. */
    if (whole != first)
        joiner->checksum = bzip2_add_crc(joiner->checksum, 0);
    joiner->checksum = bzip2_add_crc(joiner->checksum, whole);
    bzip2_append_bits(joiner, bytes, BZIP2_HEADER_BITS, block->note, out);
}

const Codec codec_bzip2 = {
    .name = "bzip2",
    .ending = ".bz2",
    .magic = magic,
    .cutting = &bzip2_cutting,
    .decoding = &(const DecoderSteps){sizeof(bz_stream), reset, run, release},
    .encoding = &(const EncoderSteps){9, 9, block_size, compress_block, join, NULL},
};
