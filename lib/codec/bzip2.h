/* The bit-level layout of bzip2, which both joining and finding blocks need. */
#ifndef CODEC_BZIP2_H
#define CODEC_BZIP2_H

#include "codec/codec.h"

#define BZIP2_BLOCK_MARKER UINT64_C(0x314159265359)
#define BZIP2_END_MARKER UINT64_C(0x177245385090)

enum { BZIP2_HEADER_BITS = 32, BZIP2_MARKER_BITS = 48, BZIP2_CRC_BITS = 32 };

/* Up to 56 bits of padded bytes, high bit first, from bit `at`. */
static inline uint64_t bzip2_bits(const uint8_t *bytes, uint64_t at, unsigned count) {
    return __builtin_bswap64(load64(bytes + at / 8)) << at % 8 >> (64 - count);
}

static inline uint32_t bzip2_add_crc(uint32_t stream, uint32_t block) { return (stream << 1 | stream >> 31) ^ block; }

/* Appends bits [from, to) of padded bytes after the joiner's spare bits. */
void bzip2_append_bits(Joiner *joiner, const uint8_t *bytes, uint64_t from, uint64_t to, Buffer *out);
/* Appends the end marker and the joiner's checksum. */
void bzip2_append_end(Joiner *joiner, Buffer *out);

#endif
