/* Whole blocks of deflate data by zlib. */
#include "codec/flate.h"

bool flate_compress(Encoder *encoder, Slice plain, Buffer *out, Error *error) {
    return flate_compress_zlib(encoder, plain, Z_FINISH, out, error);
}

void flate_release(Encoder *encoder) { flate_release_zlib(encoder); }

uint32_t flate_compressor_crc32(Slice bytes) { return (uint32_t)crc32_z(0, bytes.data, bytes.size); }

void flate_decode_bgzf(Slice *members, Buffer *plain) { (void)members, (void)plain; }
