/* Raw Snappy in Hadoop's framing. */
#include "codec/hadoop.h"
#include "codec/optional.h"

#include <snappy-c.h>

static bool decode_chunk(Slice chunk, uint8_t *to, size_t room, size_t *size) {
    *size = room;
    if (snappy_uncompress((const char *)chunk.data, chunk.size, (char *)to, size) == SNAPPY_OK)
        return true;
    *size = 0;
    return false;
}

static bool run(Decoder *decoder, Error *error) { return hadoop_run(decoder, decode_chunk, error); }

/* The most that is sure to fit Hadoop's 256 KiB buffer once compressed. */
static size_t chunk_size(int level) {
    (void)level;
    return 218422;
}

static bool compress_chunk(Encoder *encoder, Slice plain, PackedBlock *block, Error *error) {
    (void)encoder;
    size_t size = snappy_max_compressed_length(plain.size);
    char *room = (char *)buffer_reserve(&block->bytes, size);
    if (!room || snappy_compress((const char *)plain.data, plain.size, room, &size) != SNAPPY_OK)
        return error_memory(error);
    block->bytes.size = size;
    return true;
}

const DecoderSteps hadoop_snappy_decoding = {sizeof(HadoopState), hadoop_reset, run, hadoop_release};
const EncoderSteps hadoop_snappy_encoding = {1, 9, chunk_size, compress_chunk, hadoop_join, NULL};

static bool run_raw(Decoder *decoder, Error *error) { return hadoop_run_raw(decoder, decode_chunk, error); }

const DecoderSteps raw_snappy_decoding = {sizeof(HadoopState), hadoop_reset, run_raw, hadoop_release};
