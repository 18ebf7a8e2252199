/* Deflate's inner loops, from the fastest library in the build. For gzip.c and deflate.c. */
#ifndef CODEC_FLATE_H
#define CODEC_FLATE_H

#include "codec/codec.h"

#define ZLIB_CONST
#include <zlib.h>

/* The bits of a z_stream's data_type. */
enum { ZLIB_UNUSED_BITS = 7, ZLIB_IN_LAST_BLOCK = 64, ZLIB_AT_BLOCK_START = 128 };

/* One call of zlib's inflate on the decoder's input and output. */
bool flate_run_zlib(Decoder *decoder, z_stream *stream, int flush, Error *error);

/* Decodes a gzip member from after its header, which `stream` has read. `*state` is made on first use. */
bool flate_body_start(void **state, Error *error);
bool flate_body_run(void *state, Decoder *decoder, z_stream *stream, Error *error);

/*
 * Inflates raw deflate data from a block that starts at `bit` of the input's first byte, up to `*size` bytes or
 * the data's end. Sets the size, and takes what it used off the input. False if the data is damaged.
 */
bool flate_resume(Slice *input, unsigned bit, Slice history, uint8_t *to, size_t *size);

/* Takes whole BGZF members off the front, if the build can do that faster than as a stream. */
void flate_decode_bgzf(Slice *members, Buffer *plain);

/* Appends `plain` as raw deflate data, by zlib. With Z_SYNC_FLUSH, more data may follow it. */
bool flate_compress_zlib(Encoder *encoder, Slice plain, int flush, Buffer *out, Error *error);
void flate_release_zlib(Encoder *encoder);

/* Appends `plain` as a complete raw deflate stream. */
bool flate_compress(Encoder *encoder, Slice plain, Buffer *out, Error *error);
void flate_release(Encoder *encoder);

uint32_t flate_crc32(Slice bytes);
/* The same, by the library that compresses. ISA-L's is faster. */
uint32_t flate_compressor_crc32(Slice bytes);

#endif
