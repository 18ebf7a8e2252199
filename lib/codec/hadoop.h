/*
 * Hadoop's block framing around raw Snappy or LZ4: a big-endian plain size, then chunks, each after its own
 * size, until they add up to that. A block counts as a member.
 */
#ifndef CODEC_HADOOP_H
#define CODEC_HADOOP_H

#include "codec/codec.h"

/* Decodes one raw chunk into at most `room` bytes. */
typedef bool ChunkDecoder(Slice chunk, uint8_t *to, size_t room, size_t *size);

typedef struct {
    Buffer gathered, plain;
    size_t plain_used;
    uint32_t block_left, chunk_size;
    enum { AT_BLOCK_SIZE, AT_CHUNK_SIZE, AT_CHUNK } place;
} HadoopState;

bool hadoop_reset(Decoder *decoder, Error *error);
bool hadoop_run(Decoder *decoder, ChunkDecoder *decode, Error *error);
/* Takes the whole input as one chunk, without any framing. */
bool hadoop_run_raw(Decoder *decoder, ChunkDecoder *decode, Error *error);
void hadoop_release(Decoder *decoder);
/* Frames blocks that each hold one raw chunk. */
void hadoop_join(Joiner *joiner, const PackedBlock *block, Buffer *out);

#endif
