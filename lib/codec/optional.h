/* What the optional libraries provide. Without a library, its entries here are empty. */
#ifndef CODEC_OPTIONAL_H
#define CODEC_OPTIONAL_H

#include "codec/codec.h"

extern const DecoderSteps zstd_decoding, lz4_decoding, hadoop_snappy_decoding, hadoop_lz4_decoding, raw_snappy_decoding,
    raw_lz4_decoding, brotli_decoding;
extern const EncoderSteps zstd_encoding, lz4_encoding, hadoop_snappy_encoding, hadoop_lz4_encoding;

#endif
